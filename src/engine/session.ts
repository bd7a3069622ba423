import { setMaxListeners } from "node:events";
import { outputReader } from "../plan/attempt.js";
import type { Decision } from "../scheduler/advance.js";
import type { Event, Fact } from "../scheduler/events.js";
import type { Conditions } from "../scheduler/waiting.js";
import type { TaskContext } from "../steps/context.js";
import type { Inbox } from "../store/inbox.js";
import type { Journal, StoredEvent } from "../store/journal.js";
import { replay, type Submission } from "../store/stored-task.js";
import { TaskBranch } from "../workspace/branch.js";
import { poolNameOf } from "../workspace/shrink.js";
import type { Reviser } from "./coordination/revisions.js";
import { contextOf, type Desk, type DeskOptions, readCopies } from "./desk.js";
import { Ledger } from "./ledger.js";
import { pinnedSettings } from "./pinned-settings.js";
import { lastPulse } from "./pulse.js";

export interface SessionOptions extends DeskOptions {
  /** Called for each event once it is on disk. */
  onEvent?: (event: StoredEvent) => void;
}

/** A task in the hands of its owner: the one writer of its journal, its branch and its worktrees. */
export class Session extends Ledger implements Desk {
  readonly context: TaskContext & { branch: TaskBranch };
  readonly journal: Journal;
  readonly inbox: Inbox;
  readonly reviser: Reviser;
  readonly submission: Submission;
  /** Runs work while no other process changes the repository's list of worktrees. */
  readonly exclusively: <T>(work: () => Promise<T>) => Promise<T>;
  /** Stops every running attempt. */
  readonly stop = new AbortController();
  /** Once a write has failed, the state in memory is ahead of the journal, and nothing more may be written. */
  #writeFailure: { error: unknown } | undefined;
  /** Written inside a transaction that has not been committed yet. */
  #untold: Event[] | undefined;
  #followsDeadOwner = false;

  constructor(readonly options: SessionOptions) {
    const { store, task } = options;
    const { row, graph, state } = task;
    const settings = pinnedSettings(store, row);
    super(graph, state, settings, outputReader(store.blobs));
    setMaxListeners(0, this.stop.signal);
    this.journal = store.journal(row);
    this.inbox = store.inbox(row);
    this.reviser = options.reviserFor(settings);
    this.submission = task.submission;
    this.exclusively = (work) => store.exclusively(poolNameOf(options.repository.commonDirectory), work);
    this.context = contextOf(
      options,
      settings,
      this.stop.signal,
      (repository, poolFolder) =>
        new TaskBranch(repository, row.id, state.head, poolFolder, {
          started: (landing) => this.note({ kind: "integration.started", ...landing }),
          succeeded: (commit, parent) => this.note({ kind: "integration.succeeded", commit, parent }),
          conflict: (work, paths) => this.note({ kind: "integration.conflict", work, paths }),
        }),
    );
  }

  readCopies(): Promise<string[]> {
    return readCopies(this.context, this.schedule.graph.plan);
  }

  /** Ends the time of an owner that was killed, if the task had one. */
  noteDeath(): void {
    this.#followsDeadOwner = false;
    if (this.state.status !== "running") return;
    const at = Math.max(this.state.latestAt, Math.min(lastPulse(this.context.directory), Date.now()));
    this.note({ kind: "task.interrupted", reason: "its process ended" }, at);
  }

  /** As `noteDeath`, but only once something else is journalled: a refused request changes nothing. */
  noteDeathFirst(): void {
    // A task that was only submitted has had no owner yet.
    this.#followsDeadOwner = this.options.task.seq > 1;
  }

  override note(fact: Fact, at?: number): void {
    if (this.#followsDeadOwner) this.noteDeath();
    super.note(fact, at);
  }

  override decide(happened: readonly Fact[], conditions: Omit<Conditions, "now">): Decision {
    if (this.#followsDeadOwner) this.noteDeath();
    return super.decide(happened, conditions);
  }

  /** Journals what was decided elsewhere. The schedule is left behind. */
  mirror(events: Event[]): void {
    replay(this.options.task, events, this.context.blobs);
    this.write(events);
  }

  /** For `transaction`, a transaction of the store, inside which events are journalled. */
  atomically(transaction: () => void): void {
    const untold: Event[] = [];
    this.#untold = untold;
    try {
      this.#writing(transaction);
    } finally {
      this.#untold = undefined;
    }
    this.#tell(untold);
  }

  protected write(events: Event[]): void {
    this.#writing(() => this.journal.append(events, this.state.status));
    if (this.#untold) this.#untold.push(...events);
    else this.#tell(events);
  }

  #writing(write: () => void): void {
    if (this.#writeFailure) throw this.#writeFailure.error;
    try {
      this.options.store.refuseIfGone();
      write();
    } catch (error) {
      this.#writeFailure = { error };
      this.stop.abort();
      throw error;
    }
  }

  #tell(events: Event[]): void {
    for (const event of events) {
      const seq = ++this.options.task.seq;
      this.options.onEvent?.({ ...event, seq });
    }
  }
}
