import { CancellationScope } from "@temporalio/workflow";
import type { AttemptId, AttemptRecord, AttemptReport, Checkpoint } from "../../../plan/attempt.js";
import type { ActionStep } from "../../../plan/plan.js";
import type { Fact } from "../../../scheduler/events.js";
import type { Work } from "../../../workspace/branch.js";
import type { Ledger } from "../../ledger.js";
import { type Holder, type Outcome, queues, type Start } from "../protocol.js";
import { Homes } from "./homes.js";
import { offer } from "./offer.js";

/** How long a worker has to take what only it should get. */
const PATIENCE_MS = { afterSilence: 4000, usual: 10_000, afterOutage: 20_000 };
/** A step that brings down every worker that it gets must not go on to bring down all. */
const MOST_MISHAPS = 5;

interface Open {
  step: ActionStep;
  record: AttemptRecord;
  slot: number;
  scope: CancellationScope;
}

export interface Listener {
  ended(...facts: Fact[]): void;
  offered(work: Work): void;
  /** The task cannot go on for this reason. */
  stuck(reason: string): void;
}

/** Sees each attempt that the scheduler has started through to a worker, and to its end. */
export class Attempts {
  /** By step. */
  readonly #open = new Map<string, Open>();
  readonly #homes: Homes;
  readonly #mishaps = new Map<string, number>();
  /** No attempt is given to a worker any more. Those that are cut short end in this state. */
  #stoppedAs: "cancelled" | "interrupted" | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly start: Start,
    private readonly listener: Listener,
  ) {
    this.#homes = new Homes(ledger.schedule);
  }

  get count(): number {
    return this.#open.size;
  }

  get seats(): Start["seats"] {
    return [...this.#open].map(([step, { slot }]) => [step, slot]);
  }

  launch(at: number, slot = this.#freeSlot()): void {
    const step = this.ledger.schedule.graph.steps[at] as ActionStep;
    const record = this.ledger.state.steps[at]!.attempts.at(-1)!;
    const open = { step, record, slot, scope: new CancellationScope() };
    this.#open.set(step.id, open);
    void this.#pursue(open);
  }

  /** A worker runs an attempt only once the journal names it, so two never start the same one. */
  claim({ worker, ...id }: Holder): void {
    const open = this.#find(id);
    if (!open || open.record.worker || this.#stoppedAs || (this.#homes.of(open.step) ?? worker) !== worker)
      return;
    this.#homes.settle(open.step, worker);
    this.ledger.note({ kind: "step.checkpoint", ...id, worker });
  }

  isHeldBy({ worker, ...id }: Holder): boolean {
    return this.#find(id)?.record.worker === worker;
  }

  /** An interruption lets what is being paid for finish. */
  stop(state: "cancelled" | "interrupted"): void {
    if (this.#stoppedAs !== "cancelled") this.#stoppedAs = state;
    for (const { record, scope } of this.#open.values())
      if (!record.worker || state === "cancelled") scope.cancel();
  }

  #freeSlot(): number {
    const taken = new Set([...this.#open.values()].map(({ slot }) => slot));
    let slot = 0;
    while (taken.has(slot)) slot++;
    return slot;
  }

  #find({ step, attempt }: AttemptId): Open | undefined {
    const open = this.#open.get(step);
    return open?.record.number === attempt ? open : undefined;
  }

  async #pursue(open: Open): Promise<void> {
    const { step, record, slot, scope } = open;
    const id = { step: step.id, attempt: record.number };
    const queue = queues(this.start.project);
    for (let patience = PATIENCE_MS.usual; this.#find(id); ) {
      if (scope.consideredCancelled || (this.#stoppedAs && !open.record.worker)) return this.#abandon(open);
      const target = open.record.worker || this.#homes.of(step);
      const result = await offer(
        { ...id, slot, brief: this.start.brief },
        target ? queue.worker(target) : queue.steps(record.role),
        target ? patience : undefined,
        scope,
      );
      if (!this.#find(id)) return;
      patience = PATIENCE_MS.usual;
      if (result.kind !== "broken" && result.kind !== "unheard") this.#takeIn(open, result);
      else if (result.wasOutage) patience = PATIENCE_MS.afterOutage;
      // Its worker may be alive, and still at work that must not be paid for twice.
      else if (result.kind === "broken") patience = PATIENCE_MS.afterSilence;
      else this.#giveUpOn(open, target!);
    }
  }

  #takeIn(open: Open, outcome: Outcome): void {
    if (outcome.kind === "declined") return;
    const { worker } = outcome;
    const isHolder = open.record.worker === worker;
    if (outcome.kind !== "offered" && outcome.fault) this.#countMishap(open, outcome.fault);
    if (outcome.kind === "left") {
      if (isHolder) this.#takeBack(open, outcome.checkpoint);
      if (!outcome.staysHome) this.#homes.leave(open.step, worker);
    } else if (!isHolder) return;
    else if (outcome.kind === "ended") this.#end(open, outcome.report);
    else if (outcome.work.attempts.every((member) => this.isHeldBy({ ...member, worker }))) {
      for (const { step } of outcome.work.attempts) this.#open.delete(step);
      this.listener.offered(outcome.work);
    } else
      this.#end(open, { state: "interrupted", error: "a step beside it in the shared workspace was moved" });
  }

  /** An answer that was paid for stays open, and a resume goes on from it. */
  #abandon(open: Open): void {
    if (this.#stoppedAs === "cancelled" || open.record.answer === undefined) {
      const { base, captured } = open.record;
      this.#end(open, { state: "interrupted", commit: captured === base ? undefined : captured });
    } else {
      this.#open.delete(open.step.id);
      this.listener.ended();
    }
  }

  #giveUpOn(open: Open, worker: string): void {
    this.#homes.leave(open.step, worker);
    if (open.record.worker !== worker) return;
    const error = `its worker ${worker} stopped answering`;
    this.#countMishap(open, error);
    // Its answer and its files are in origin, so another worker goes on with its checks.
    if (open.record.answer !== undefined) this.#takeBack(open);
    else this.#end(open, { state: "interrupted", error });
  }

  #takeBack({ step, record }: Open, checkpoint?: Checkpoint): void {
    this.ledger.note({
      kind: "step.checkpoint",
      step: step.id,
      attempt: record.number,
      ...checkpoint,
      worker: "",
    });
  }

  #countMishap({ step }: Open, cause: string): void {
    const count = (this.#mishaps.get(step.id) ?? 0) + 1;
    this.#mishaps.set(step.id, count);
    if (count >= MOST_MISHAPS)
      this.listener.stuck(`${step.id} was cut short ${count} times, last because ${cause}`);
  }

  #end({ step, record }: Open, report: AttemptReport): void {
    this.#open.delete(step.id);
    const isCancelled = report.state === "interrupted" && this.#stoppedAs === "cancelled";
    const state = isCancelled ? "cancelled" : report.state;
    this.listener.ended({ kind: "step.finished", step: step.id, attempt: record.number, ...report, state });
  }
}
