import { rmSync } from "node:fs";
import type { Checkpoint } from "../../../plan/attempt.js";
import { messageOf } from "../../../plan/refusal.js";
import { RunOver } from "../link.js";
import { unmergedCommitsOf } from "../post.js";
import { type Outcome, open, type Ticket, taskOf } from "../protocol.js";
import { Dispatch } from "./dispatch.js";
import type { Guest } from "./guest.js";
import type { Guests } from "./guests.js";
import { type Host, isOutage } from "./host.js";
import { LEAVING, perform } from "./perform.js";
import { discard, savedFor } from "./saved.js";

export const DECLINED = open<Outcome>({ kind: "declined" });
/** Between two pushes of a running attempt's log: this, or so long that a task makes ten pushes a second. */
const FLUSH_MS = { least: 2000, perAttempt: 100 };
/** For so long an outage holds up an attempt that has not begun, before it is given back. */
const BEGIN_MS = 30_000;
const STALE_MS = 2000;

/**
 * An attempt on this worker. It outlives the activity that brought it, since a restart of the server or a
 * continue-as-new ends that: the workflow then sends another for the same outcome.
 */
export class Job {
  readonly outcome: Promise<Outcome>;
  /** The activities that are waiting for the outcome. */
  watchers = 0;
  /** Nothing is left to ask it for. */
  isOver = false;
  /** The workflow has taken it away, and it is being stopped. */
  isDropped = false;
  #resolve!: (outcome: Outcome) => void;
  readonly #stop = new AbortController();
  readonly #giveUp = new AbortController();
  #dispatch: Dispatch | undefined;
  #isRunning = true;
  #isTending = false;
  #flushedAt = Date.now();

  constructor(
    private readonly host: Host,
    readonly run: string,
    private readonly ticket: Ticket,
  ) {
    this.outcome = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Returns false if something is wrong with the worker. */
  async perform(guests: Guests): Promise<boolean> {
    const { host, ticket, signal } = this;
    const { name: worker, say } = host.options;
    const label = `${taskOf(this.run).slice(0, 8)} ${ticket.step}, attempt ${ticket.attempt}`;
    try {
      signal.throwIfAborted();
      const patience = AbortSignal.any([signal, AbortSignal.timeout(BEGIN_MS)]);
      const begun = await host.patiently(() => this.#begin(guests), patience);
      if ("kind" in begun) return this.#turnDown(open(begun));
      say(`${label}: started`);
      const isSound = await perform(this.#dispatch!, ticket.slot, begun.wasBegun, signal);
      say(`${label}: ended`);
      return isSound;
    } catch (error) {
      if (error instanceof RunOver) return this.#turnDown(DECLINED);
      if (signal.aborted) return this.#turnDown(open({ kind: "left", worker }));
      host.complain(error);
      const fault = host.mask(`on its worker ${worker}, ${messageOf(error)}`);
      this.#turnDown(
        isOutage(error) ? open({ kind: "left", worker, staysHome: true }) : { kind: "left", worker, fault },
      );
      return false;
    } finally {
      this.#isRunning = false;
      if (this.isDropped) this.#drop(this.#dispatch!);
    }
  }

  /** For an activity that finds the job there already. The workflow may have taken the attempt back meanwhile. */
  async claimAgain(): Promise<void> {
    const dispatch = this.#dispatch;
    await dispatch?.guest.link.claim(dispatch.holder).catch((error) => this.host.complain(error));
  }

  cancel(): void {
    this.#stop.abort();
  }

  /** Its work so far is handed over, unless that takes longer than `patienceMs`. */
  leave(patienceMs: number): void {
    this.#stop.abort(LEAVING);
    setTimeout(() => this.#giveUp.abort(), patienceMs).unref();
  }

  /** Called now and then: sends its progress, and finds out whether the workflow still wants it. */
  async tend(): Promise<void> {
    const dispatch = this.#dispatch;
    if (!dispatch || this.#isTending || this.isOver) return;
    const { guest } = dispatch;
    this.#isTending = true;
    try {
      const isFlushDue =
        Date.now() - this.#flushedAt > Math.max(FLUSH_MS.least, guest.state.active * FLUSH_MS.perAttempt);
      // What others spend counts against the budget that a native agent checks.
      const mustLook = this.watchers === 0 || (isFlushDue && Object.keys(guest.state.budget).length > 0);
      if (mustLook && this.#isMine(guest) && Date.now() - guest.caughtUpAt > STALE_MS) await guest.catchUp();
      if (!this.#isMine(guest)) this.#drop(dispatch);
      else if (isFlushDue) {
        this.#flushedAt = Date.now();
        await dispatch.flush();
      }
    } catch (error) {
      if (error instanceof RunOver) this.#drop(dispatch);
      else this.host.complain(error);
    } finally {
      this.#isTending = false;
    }
  }

  /** Claims the attempt, and fetches what it goes on from. */
  async #begin(guests: Guests): Promise<Outcome | { wasBegun: boolean }> {
    const { name: worker, roles, checkStep } = this.host.options;
    const { brief, slot: _, ...id } = this.ticket;
    const guest = await guests.of(this.run, brief);
    await guest.link.claim({ ...id, worker });
    await guest.catchUp();
    if (!this.#isMine(guest)) return { kind: "declined" };
    const at = guest.task.graph.position.get(id.step)!;
    const { attempts } = guest.state.steps[at]!;
    const { role, base, captured, answer, conversation, continued, usage } = attempts.at(-1)!;
    // A conversation's home may lack the role that the step has fallen back to.
    if (role !== undefined && !roles.includes(role)) return { kind: "left", worker };
    checkStep(guest.task, at, guest.context.settings);
    await guest.post.obtain({ commits: unmergedCommitsOf(attempts) });
    const own = savedFor(guest.context.directory, id)?.checkpoint;
    const inherited: Checkpoint = answer ? { base, captured, answer, conversation, continued, usage } : {};
    const checkpoint = own?.answer ? own : { ...own, ...inherited };
    this.#dispatch = new Dispatch(guest, id, checkpoint, this.#giveUp.signal, this.#resolve);
    return { wasBegun: own !== undefined };
  }

  #isMine(guest: Guest): boolean {
    const record = guest.recordOf(this.ticket);
    return record?.state === "running" && record.worker === this.host.options.name;
  }

  #turnDown(outcome: Outcome): true {
    this.#resolve(outcome);
    this.isOver = true;
    return true;
  }

  #drop({ guest, id, logs, isDelivered, isRefused }: Dispatch): void {
    if (!isDelivered) {
      this.isDropped = true;
      this.#resolve(DECLINED);
      this.#stop.abort();
      this.#giveUp.abort();
    }
    if (this.#isRunning) return;
    discard(guest.context.directory, id);
    if (isDelivered && !isRefused) rmSync(logs.folder, { recursive: true, force: true });
    this.#turnDown(DECLINED);
  }
}
