import type { PlanGraph } from "../plan/graph.js";
import { hasWorkLeft, stepsToRedo, undosToRetry } from "../scheduler/rollback.js";
import { stepsToReopen } from "../scheduler/rules.js";
import type { TaskState } from "../scheduler/state.js";

export interface Resumption {
  reopened: string[];
  kept?: string[];
  /** It goes on only to finish its undos. */
  staysCancelled: boolean;
}

/** What a task that goes on takes up again. */
export function resumptionOf(graph: PlanGraph, state: TaskState, retryFailures: boolean): Resumption {
  const staysCancelled = !retryFailures && state.isRollingBack === true;
  // Steps that were added to a failed task must not run on what its failure undid.
  const redoes = retryFailures || (!staysCancelled && hasWorkLeft(graph, state));
  const reopened = retryFailures ? stepsToReopen(graph, state) : redoes ? undosToRetry(graph, state) : [];
  const { again, kept } = redoes ? stepsToRedo(graph, state, reopened) : { again: [], kept: [] };
  const idOf = (at: number): string => graph.steps[at]!.id;
  return {
    reopened: [...reopened, ...again].map(idOf),
    kept: kept.length > 0 ? kept.map(idOf) : undefined,
    staysCancelled,
  };
}
