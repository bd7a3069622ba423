import { allHandlersFinished, condition, sleep, workflowInfo } from "@temporalio/workflow";
import type { ActionStep } from "../../../plan/plan.js";
import type { Fact } from "../../../scheduler/events.js";
import { readOutput } from "../../../scheduler/outputs.js";
import { askForApproval, askToStart } from "../../coordination/people.js";
import { START_NOTHING } from "../../ledger.js";
import type { Start } from "../protocol.js";
import { Attempts } from "./attempts.js";
import { Landings } from "./landings.js";
import type { WorkflowLedger } from "./ledger.js";

/** How long a cancel waits for finished work to land. */
const LAST_LANDINGS_MS = 10_000;
/** A new history starts by offering each open attempt again, which must not fill it. */
const EVENTS_PER_OPEN_ATTEMPT = 12;

type Ending = Extract<Fact, { kind: "task.cancelled" | "task.interrupted" }>;

/** Drives the scheduler inside the workflow, as `LocalEngine` does in a process. */
export class Loop {
  readonly attempts: Attempts;
  readonly #landings: Landings;
  /** What has happened and is not journalled yet. */
  readonly #happened: Fact[] = [];
  /** What a cancel cuts short is journalled with it, so that nothing is decided because of that. */
  readonly #cutShort: Fact[] = [];
  #ending: Ending | undefined;
  #isStirred = false;
  /** The outputs that the scheduler may read are there. */
  isReady = false;

  constructor(
    private readonly ledger: WorkflowLedger,
    private readonly start: Start,
  ) {
    this.#landings = new Landings(ledger.state.head, (facts) => this.#tell(facts));
    this.attempts = new Attempts(ledger, start, {
      ended: (...facts) => this.#tell(facts),
      offered: (work) => {
        this.#landings.add(work);
        this.stir();
      },
      stuck: (reason) => {
        this.#ending ??= { kind: "task.interrupted", reason };
        this.attempts.stop("interrupted");
      },
    });
    const seats = new Map(start.seats);
    for (const at of [...ledger.schedule.running])
      this.#launch(at, seats.get(ledger.schedule.graph.steps[at]!.id));
  }

  get goesOn(): boolean {
    return !this.#ending && this.ledger.state.status === "running";
  }

  stir(): void {
    this.#isStirred = true;
  }

  cancel(): void {
    if (this.#ending?.kind === "task.cancelled" || this.ledger.state.status !== "running") return;
    this.#ending = { kind: "task.cancelled" };
    this.attempts.stop("cancelled");
    void sleep(LAST_LANDINGS_MS).then(() => this.#landings.abandon());
    this.stir();
  }

  /** Returns false if the task goes on, but this history is full. */
  async run(): Promise<boolean> {
    const { ledger } = this;
    await ledger.outputs.whenLoaded(
      () => [ledger.schedule.graph.plan, ledger.ended],
      () => askToStart(ledger),
    );
    this.isReady = true;
    for (;;) {
      const wakeAt = await ledger.outputs.whenLoaded(
        () => [ledger.schedule.graph.plan, this.#happened.filter((fact) => fact.kind === "step.finished")],
        () => this.#decide(),
      );
      const canClose = (): boolean =>
        this.#isQuiet && (this.goesOn ? this.#isFull : ledger.state.status !== "running");
      const isDue = (): boolean => this.#isStirred || canClose();
      await (wakeAt === undefined ? condition(isDue) : condition(isDue, Math.max(1, wakeAt - Date.now())));
      if (!this.#isStirred && canClose()) return !this.goesOn;
    }
  }

  get #isQuiet(): boolean {
    return this.#landings.count === 0 && this.#happened.length === 0 && allHandlersFinished();
  }

  get #isFull(): boolean {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    return continueAsNewSuggested && historyLength > this.attempts.count * EVENTS_PER_OPEN_ATTEMPT;
  }

  #decide(): number | undefined {
    const { ledger, attempts } = this;
    this.#isStirred = false;
    const isIdle = attempts.count === 0 && this.#landings.count === 0;
    const isEnding = this.#ending && isIdle && ledger.state.status === "running";
    if (isEnding)
      ledger.decide([...this.#happened.splice(0), ...this.#cutShort, this.#ending!], START_NOTHING);
    // An attempt that is only landing has left its worker.
    const slots = this.#ending || this.#isFull ? 0 : this.start.slots + this.#landings.count;
    // A step waits for the shared workspace on the worker that has it.
    const { starts, wakeAt } = ledger.decide(this.#happened.splice(0), { slots, sharedIsBehind: false });
    for (const at of starts) this.#launch(at);
    return wakeAt;
  }

  #launch(at: number, slot?: number): void {
    const { ledger } = this;
    const { graph, state, load } = ledger.schedule;
    const step = graph.steps[at] as ActionStep;
    if (step.do.kind !== "approval") {
      this.attempts.launch(at, slot);
      return;
    }
    const { attempts } = state.steps[at]!;
    const fact = askForApproval(ledger, {
      step,
      attempts,
      read: (ref) => readOutput(graph, state, ref, load, at),
    });
    ledger.decide([fact], START_NOTHING);
    this.stir();
  }

  #tell(facts: Fact[]): void {
    for (const fact of facts)
      (fact.kind === "step.finished" && fact.state === "cancelled" ? this.#cutShort : this.#happened).push(
        fact,
      );
    this.stir();
  }
}
