import { runGraphOf } from "../../../plan/copies.js";
import type { Plan } from "../../../plan/plan.js";
import { applyEvent } from "../../../scheduler/apply.js";
import type { Event } from "../../../scheduler/events.js";
import { initialState } from "../../../scheduler/state.js";
import { Ledger, type Rules } from "../../ledger.js";
import type { Page } from "../protocol.js";
import { type Ended, LargeOutputs } from "./outputs.js";

/** Well below the 2 MB that a payload may have. */
const PAGE_CHARACTERS = 300_000;

/** Its events are only in memory: replaying the workflow's history gives the same ones again. */
export class WorkflowLedger extends Ledger {
  readonly outputs: LargeOutputs;
  readonly #events: Event[];
  readonly #inherited: number;
  /** How many events there were when the task last was still running. */
  #whileRunning: number;

  /** `segments` stay as they came, so that origin has each already when they are handed on. */
  constructor(
    plan: Plan,
    private readonly segments: Event[][],
    rules: Rules,
  ) {
    const [graph, outputs, events] = [runGraphOf(plan), new LargeOutputs(), segments.flat()];
    const state = initialState(graph);
    for (const event of events) applyEvent(graph, state, event);
    super(graph, state, rules, outputs.of);
    this.outputs = outputs;
    this.#events = events;
    this.#inherited = this.#whileRunning = events.length;
  }

  get journal(): Event[][] {
    return [...this.segments, this.#events.slice(this.#inherited)];
  }

  get ended(): Ended[] {
    const { steps } = this.schedule.graph;
    return this.state.steps.flatMap(({ attempts }, at) => ({
      step: steps[at]!.id,
      result_blob: attempts.at(-1)?.result_blob,
    }));
  }

  /** A client goes on with a task that has stopped, so it learns of the stop only from origin, once the run has closed. */
  page(after: number, isWhole: boolean): Page {
    const last = isWhole ? this.#events.length : this.#whileRunning;
    let end = after;
    for (let size = 0; end < last && size < PAGE_CHARACTERS; )
      size += JSON.stringify(this.#events[end++]).length;
    return { events: this.#events.slice(after, end), hasMore: end < last };
  }

  protected write(events: Event[]): void {
    // Copied, since the state shares objects with them and changes in place.
    for (const event of events) this.#events.push(JSON.parse(JSON.stringify(event)));
    if (this.state.status === "running") this.#whileRunning = this.#events.length;
  }
}
