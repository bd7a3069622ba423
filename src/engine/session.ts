import { setMaxListeners } from "node:events";
import { outputReader } from "../plan/attempt.js";
import { adoptPlan } from "../plan/copies.js";
import { isAction, type Plan } from "../plan/plan.js";
import { advance, type Decision } from "../scheduler/advance.js";
import { applyEvent } from "../scheduler/apply.js";
import type { Event, Fact } from "../scheduler/events.js";
import { type Schedule, scheduleOf } from "../scheduler/schedule.js";
import type { TaskState } from "../scheduler/state.js";
import type { Conditions } from "../scheduler/waiting.js";
import type { Settings } from "../settings/schema.js";
import type { TaskContext } from "../steps/context.js";
import type { Inbox } from "../store/inbox.js";
import type { Journal, StoredEvent } from "../store/journal.js";
import type { Store } from "../store/store.js";
import { folderOf, type StoredTask, type Submission } from "../store/stored-task.js";
import { TaskBranch } from "../workspace/branch.js";
import { findCopies, secretsIn } from "../workspace/copies.js";
import { gitMarker } from "../workspace/orphans.js";
import { Pool } from "../workspace/pool.js";
import type { Repository } from "../workspace/repository.js";
import { poolNameOf } from "../workspace/shrink.js";
import type { Reviser } from "./coordination/revisions.js";
import { lastPulse } from "./pulse.js";

/** For `decide`, when only what has happened is to be recorded. */
export const START_NOTHING = { slots: 0, sharedIsBehind: false };

export interface SessionOptions {
  store: Store;
  task: StoredTask;
  repository: Repository;
  hostEnv: NodeJS.ProcessEnv;
  bin: string;
  publishRecord(): Promise<void>;
  startWorkflow: TaskContext["startWorkflow"];
  reviserFor(settings: Settings): Reviser;
  /** Called for each event once it is on disk. */
  onEvent?: (event: StoredEvent) => void;
}

/** A task in the hands of its owner: the one writer of its journal, its branch and its worktrees. */
export class Session {
  readonly context: TaskContext;
  readonly journal: Journal;
  readonly inbox: Inbox;
  readonly reviser: Reviser;
  readonly state: TaskState;
  readonly submission: Submission;
  /** Runs work while no other process changes the repository's list of worktrees. */
  readonly exclusively: <T>(work: () => Promise<T>) => Promise<T>;
  schedule: Schedule;
  /** Stops every running attempt. */
  readonly stop = new AbortController();
  /** Once a write has failed, the state in memory is ahead of the journal, and nothing more may be written. */
  #writeFailure: { error: unknown } | undefined;
  /** Written inside a transaction that has not been committed yet. */
  #untold: Event[] | undefined;
  #followsDeadOwner = false;

  constructor(private readonly options: SessionOptions) {
    const { store, task, hostEnv } = options;
    const { row, graph, state } = task;
    const settings: Settings = JSON.parse(store.blobs.get(row.settings_hash));
    const repository = options.repository.with(gitMarker(row.id));
    const poolName = poolNameOf(repository.commonDirectory);
    const poolFolder = store.poolFolder(poolName);
    setMaxListeners(0, this.stop.signal);
    this.state = state;
    this.journal = store.journal(row);
    this.inbox = store.inbox(row);
    this.reviser = options.reviserFor(settings);
    this.submission = task.submission;
    this.exclusively = (work) => store.exclusively(poolName, work);
    this.schedule = scheduleOf(graph, state, settings.fallbacks, outputReader(store.blobs));
    this.context = {
      task: row.id,
      planHash: state.planHash,
      bin: options.bin,
      dataDir: store.directory,
      publishRecord: options.publishRecord,
      objective: row.objective,
      base: row.base,
      settings,
      hostEnv,
      directory: store.taskFolder(row.id),
      folder: folderOf(store, task),
      origin: task.submission.origin ?? row.repo,
      once: (...call) => store.effects.once(...call),
      startWorkflow: options.startWorkflow,
      blobs: store.blobs,
      repository,
      signal: this.stop.signal,
      copiedSecrets: [],
      pool: new Pool(
        repository,
        {
          directory: poolFolder,
          leases: store.leases(poolName, row.id),
          exclusively: this.exclusively,
        },
        settings.workspace?.keep,
      ),
      branch: new TaskBranch(repository, row.id, state.head, poolFolder, {
        started: (landing) => this.note({ kind: "integration.started", ...landing }),
        succeeded: (commit, parent) => this.note({ kind: "integration.succeeded", commit, parent }),
        conflict: (work, paths) => this.note({ kind: "integration.conflict", work, paths }),
      }),
    };
  }

  /** Reads the files that its worktrees get. Returns warnings. */
  async readCopies(): Promise<string[]> {
    const { repository, settings, pool, folder } = this.context;
    const { copies = [], warnings = [] } = folder
      ? {}
      : await findCopies(repository, settings.workspace?.copy ?? []);
    pool.copies = copies;
    if (copies.length === 0) return warnings;
    // NODE_ENV=development must not blank that word out of what the agents are asked.
    const { inputs, steps } = this.schedule.graph.plan;
    const asked = JSON.stringify([
      inputs,
      steps.filter(isAction).map(({ do: { with: values } }) => [values.instructions, values.acceptance]),
    ]);
    this.context.copiedSecrets = secretsIn(copies).filter((value) => !asked.includes(value));
    return warnings;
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

  /** Journals a fact from which no decision follows. */
  note(fact: Fact, at = Date.now()): void {
    if (this.#followsDeadOwner) this.noteDeath();
    const event = { ...fact, at };
    applyEvent(this.schedule.graph, this.state, event);
    this.#write([event]);
    if (fact.kind === "task.resumed" || fact.kind === "task.rolling_back" || "added" in fact)
      this.schedule = scheduleOf(
        this.schedule.graph,
        this.state,
        this.schedule.fallbacks,
        this.schedule.load,
      );
  }

  /** Goes on under a plan with more steps. The graph is changed in place, since all who hold it must see them. */
  adopt(plan: Plan, revision: Fact): void {
    adoptPlan(this.schedule.graph, plan);
    this.note(revision);
  }

  /** Journals what has happened, together with what the scheduler decides because of it. */
  decide(happened: readonly Fact[], conditions: Omit<Conditions, "now">): Decision {
    if (this.#followsDeadOwner) this.noteDeath();
    const decision = advance(this.schedule, happened, { ...conditions, now: Date.now() });
    this.#write(decision.events);
    return decision;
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

  #write(events: Event[]): void {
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
