import { placeOf } from "../../../plan/action.js";
import { type ActionStep, isAction } from "../../../plan/plan.js";
import type { Schedule } from "../../../scheduler/schedule.js";

/** What a step leaves on its worker for later ones. */
function belongingOf(step: ActionStep): string | undefined {
  const { session } = step.do.with;
  if (session !== undefined) return `session ${JSON.stringify(session)}`;
  return placeOf(step) === "shared" ? "shared workspace" : undefined;
}

/** The workers that have the shared workspace and each conversation. */
export class Homes {
  readonly #workers = new Map<string, string>();

  constructor({ graph, state }: Schedule) {
    const visits = graph.steps.flatMap((step, at) =>
      isAction(step)
        ? state.steps[at]!.attempts.map(({ worker, started }) => ({ step, worker, started }))
        : [],
    );
    for (const { step, worker } of visits.sort((a, b) => a.started - b.started))
      if (worker) this.settle(step, worker);
  }

  of(step: ActionStep): string | undefined {
    return this.#workers.get(belongingOf(step) ?? "");
  }

  settle(step: ActionStep, worker: string): void {
    const belonging = belongingOf(step);
    if (belonging) this.#workers.set(belonging, worker);
  }

  /** The next worker to take such a step becomes its home. */
  leave(step: ActionStep, worker: string): void {
    if (this.of(step) === worker) this.#workers.delete(belongingOf(step)!);
  }
}
