/** In a plan with `onFailure`: when steps no longer start. */
import { isAllOrNothing, type PlanGraph, withDescendants, withEnclosing } from "../plan/graph.js";
import type { ActionStep } from "../plan/plan.js";
import { undoneBy } from "../plan/undo.js";
import type { SkipReason } from "./events.js";
import { hasFailed, judgesFailures } from "./rules.js";
import type { Emit, Schedule } from "./schedule.js";
import { hasEnded, type TaskState } from "./state.js";

export const TASK = -1;

export function haltIfFailed({ graph, state, halted }: Schedule, at: number): void {
  if (!graph.plan.onFailure || !hasFailed(graph, state, at)) return;
  const isRetry = (node: number): boolean =>
    graph.parent[node] !== undefined && judgesFailures(graph, graph.parent[node]);
  halted.add(withEnclosing(graph, at).find(isRetry) ?? TASK);
}

/** Stopping an undo, or an all-or-nothing group that may have had an effect, would leave something half done. */
function mustGoOn(graph: PlanGraph, state: TaskState, at: number): boolean {
  const group = graph.parent[at];
  const hasActed = (node: number): boolean =>
    state.steps[node]!.attempts.length > 0 && (graph.steps[node] as ActionStep).do.kind !== "value";
  return (
    undoneBy(graph.steps[at]!.id) !== undefined ||
    (isAllOrNothing(graph, group) && graph.children.get(group!)!.some(hasActed))
  );
}

export function haltReason({ graph, state, halted }: Schedule, at: number): SkipReason | undefined {
  if ((halted.size === 0 && !state.exit) || mustGoOn(graph, state, at)) return undefined;
  if (state.exit?.error || [TASK, ...withEnclosing(graph, at)].some((node) => halted.has(node)))
    return "blocked";
  // An early success must not pass over a step that may yet fail, nor over the answer to a failure.
  const isUnderWay = (node: number): boolean =>
    state.steps[node]!.attempts.length > 0 && !hasEnded(state.steps[node]!);
  const mayAnswerFailure =
    graph.steps[at]!.if !== undefined &&
    graph.needs[at]!.some((need) => state.steps[need]!.status === "failed");
  return state.exit && !mayAnswerFailure && !withDescendants(graph, at).some(isUnderWay)
    ? "not_needed"
    : undefined;
}

export const deadlineOf = ({ graph, state }: Schedule): number =>
  state.submittedAt + (graph.plan.deadline ?? Infinity) * 1000;

export function keepDeadline(schedule: Schedule, now: number, emit: Emit): void {
  const { graph, state, ready } = schedule;
  if (state.exit || now < deadlineOf(schedule) || ready.every((at) => mustGoOn(graph, state, at))) return;
  emit({
    kind: "task.exiting",
    error: `timeout: its deadline of ${graph.plan.deadline} s from its start has passed; raise that, and start it again with \`horde rerun\``,
  });
}
