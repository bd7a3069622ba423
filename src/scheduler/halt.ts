/** In a plan with `onFailure`: when steps no longer start. */
import { isAllOrNothing, type PlanGraph, withDescendants, withEnclosing } from "../plan/graph.js";
import { undoneBy } from "../plan/undo.js";
import type { SkipReason } from "./events.js";
import { hasFailed, judgesFailures } from "./rules.js";
import type { Emit, Schedule } from "./schedule.js";
import { hasEnded } from "./state.js";

export const TASK = -1;

export function haltIfFailed({ graph, state, halted }: Schedule, at: number): void {
  if (!graph.plan.onFailure || !hasFailed(graph, state, at)) return;
  const isRetry = (node: number): boolean =>
    graph.parent[node] !== undefined && judgesFailures(graph, graph.parent[node]);
  halted.add(withEnclosing(graph, at).find(isRetry) ?? TASK);
}

/** Stopping one of these would leave something half done. */
const mustGoOn = (graph: PlanGraph, at: number): boolean =>
  undoneBy(graph.steps[at]!.id) !== undefined || isAllOrNothing(graph, graph.parent[at]);

export function haltReason({ graph, state, halted }: Schedule, at: number): SkipReason | undefined {
  if ((halted.size === 0 && !state.exit) || mustGoOn(graph, at)) return undefined;
  if (state.exit?.error || [TASK, ...withEnclosing(graph, at)].some((node) => halted.has(node)))
    return "blocked";
  // An early success must not pass over a step that has begun and may yet fail.
  const hasBegun = (node: number): boolean => state.steps[node]!.attempts.length > 0;
  return state.exit &&
    !withDescendants(graph, at).some((node) => hasBegun(node) && !hasEnded(state.steps[node]!))
    ? "not_needed"
    : undefined;
}

export function keepDeadline({ graph, state, ready }: Schedule, now: number, emit: Emit): void {
  const { deadline = Infinity } = graph.plan;
  if (state.exit || now < state.submittedAt + deadline * 1000 || ready.every((at) => mustGoOn(graph, at)))
    return;
  emit({
    kind: "task.exiting",
    error: `timeout: its deadline of ${deadline} s from its start has passed; raise that, and start it again with \`horde rerun\``,
  });
}
