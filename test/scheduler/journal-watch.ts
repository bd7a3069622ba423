import { clash } from "./model.js";

/** Follows a journal and throws at the first start that may not be. It trusts the events, not the scheduler's state. */
export class JournalWatch {
  #seen = 0;
  #running = new Set<string>();
  /** Only an undo lets one of these run again. */
  #succeeded = new Set<string>();
  /** Failed, skipped or cancelled. Only a retry or a resume lets one of these run again. */
  #ended = new Set<string>();

  catchUp({ events, graph }) {
    const stepOf = (id) => graph.steps[graph.position.get(id)];
    for (const { kind, step, state, reopened } of events.slice(this.#seen)) {
      if (kind === "step.started") {
        if (this.#succeeded.has(step) || this.#ended.has(step) || this.#running.has(step))
          throw new Error(`an ended step runs again: ${step}`);
        const rival = [...this.#running].find((other) => clash(stepOf(step), stepOf(other)));
        if (rival) throw new Error(`overlapping scopes or locks run together: ${step} and ${rival}`);
        this.#running.add(step);
      }
      if (kind === "step.finished") this.#finish(step, state);
      if (kind === "step.skipped" || kind === "step.failed") this.#ended.add(step);
      if (kind === "step.retry") this.#ended.delete(step);
      if (kind === "task.resumed") for (const id of reopened) this.#ended.delete(id);
      if (kind === "step.undoing") {
        this.#succeeded.delete(step);
        this.#ended.delete(`${step}[undo]`);
        this.#ended.add(step);
      }
    }
    this.#seen = events.length;
  }

  #finish(step, state) {
    this.#running.delete(step);
    if (state === "failed" || state === "cancelled") this.#ended.add(step);
    if (state !== "succeeded") return;
    this.#succeeded.add(step);
    this.#succeeded.delete(`${step}[undo]`);
  }
}
