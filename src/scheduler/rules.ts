/** What follows from steps having ended: who runs, who is skipped, and which failures count. */
import { repetitionOf } from "../plan/copies.js";
import { ancestorsOf, type PlanGraph, withDescendants, withEnclosing } from "../plan/graph.js";
import { invert } from "../plan/order.js";
import { type ActionStep, isAction, type Outcome } from "../plan/plan.js";
import type { SkipReason } from "./events.js";
import { hasEnded, type StepState, type TaskState } from "./state.js";

/** It failed, and that is not tolerated. */
export function hasFailed(graph: PlanGraph, state: TaskState, at: number): boolean {
  const { status, attempts } = state.steps[at]!;
  return (
    status === "failed" && (!(graph.steps[at] as ActionStep).tolerate || attempts.at(-1)?.fatal === true)
  );
}

/** It failed in a way that no repair, further pass or allowance for failures answers. */
export function hasFailedFatally(graph: PlanGraph, { steps }: TaskState, at: number): boolean {
  const isFatal = (node: number): boolean =>
    steps[node]!.status === "failed" && steps[node]!.attempts.at(-1)?.fatal === true;
  const inside = (node: number): number[] =>
    (graph.children.get(node) ?? []).slice(repetitionOf(graph.steps[node]!)?.repeat ? -1 : 0);
  const holdsOne = (node: number): boolean =>
    steps[node]!.status === "failed" && (isFatal(node) || inside(node).some(holdsOne));
  return holdsOne(at);
}

/** What fails inside a loop or a for_each is for that to judge. Where a failure stops the task, only a retry may. */
export function judgesFailures(graph: PlanGraph, at: number): boolean {
  const repetition = repetitionOf(graph.steps[at]!);
  return graph.plan.onFailure ? repetition?.repeat?.retries === true : repetition !== undefined;
}

/** The failed actions among `steps` that no `handles` step among them answers, alone or with a group around it. */
function unhandledAmong(
  graph: PlanGraph,
  state: TaskState,
  steps: readonly number[],
  handles: (at: number) => boolean,
): number[] {
  const own = steps.filter(
    (at) =>
      hasFailed(graph, state, at) && (isAction(graph.steps[at]!) || state.steps[at]!.error !== undefined),
  );
  if (own.length === 0) return own;
  const repeating = new Set(steps.filter((at) => judgesFailures(graph, at)));
  const failed = own.filter(
    (at) =>
      !withEnclosing(graph, at)
        .slice(1)
        .some((group) => repeating.has(group)),
  );
  const handled = new Set<number>();
  for (const at of steps) {
    const need = graph.steps[at]!.needs?.find(({ on }) => on === "failed");
    if (need && handles(at)) handled.add(graph.position.get(need.step)!);
  }
  return failed.filter((at) => !withEnclosing(graph, at).some((node) => handled.has(node)));
}

const succeeded =
  (state: TaskState) =>
  (at: number): boolean =>
    state.steps[at]!.status === "succeeded";

export function unhandledFailures(graph: PlanGraph, state: TaskState): number[] {
  return unhandledAmong(graph, state, [...graph.steps.keys()], succeeded(state));
}

/** The step and all that it waited for. The group around it is its world: what came before that was judged there. */
function withAncestors(graph: PlanGraph, at: number): number[] {
  return [at, ...ancestorsOf(graph, at, withEnclosing(graph, at).slice(1))];
}

/** For a step whose needs have all ended. `anyFailure` spares the search of its ancestors in a task without one. */
export function skipReason(
  graph: PlanGraph,
  state: TaskState,
  at: number,
  anyFailure: boolean,
): SkipReason | undefined {
  const { needs = [], join } = graph.steps[at]!;
  const ends = needs.map(({ on }, index) => ({ on, ...state.steps[graph.needs[at]![index]!]! }));
  const isBlocked = ends.some(
    ({ on = "ended", reason }, index) =>
      reason === "blocked" ||
      (on === "ended" ? hasFailed : hasFailedFatally)(graph, state, graph.needs[at]![index]!),
  );
  const branchHolds = ends.every(({ on, status }) => !on || on === "ended" || on === status);
  const plain = ends.filter(({ on }) => !on || on === "succeeded");
  const isGood = ({ status }: StepState): boolean => status === "succeeded";
  if (join !== "any" || plain.length === 0) {
    if (isBlocked) return "blocked";
    return branchHolds && plain.every(isGood) ? undefined : "not_needed";
  }
  if (!branchHolds || !plain.some(isGood)) return isBlocked ? "blocked" : "not_needed";
  const handles = (node: number): boolean => node === at || succeeded(state)(node);
  return anyFailure && unhandledAmong(graph, state, withAncestors(graph, at), handles).length > 0
    ? "blocked"
    : undefined;
}

/** For a group whose children have all ended. */
export function groupOutcome(
  graph: PlanGraph,
  state: TaskState,
  at: number,
): { state: Outcome; reason?: SkipReason } {
  const inside = withDescendants(graph, at).slice(1);
  if (unhandledAmong(graph, state, inside, succeeded(state)).length > 0) return { state: "failed" };
  const steps = inside.map((node) => state.steps[node]!);
  // A group that a failure elsewhere has cut short has not succeeded.
  const wasCutShort =
    graph.plan.onFailure && graph.children.get(at)!.some((node) => state.steps[node]!.reason === "blocked");
  if (!wasCutShort && steps.some((step) => step.status !== "skipped")) return { state: "succeeded" };
  return {
    state: "skipped",
    reason: steps.some((step) => step.reason === "blocked") ? "blocked" : "not_needed",
  };
}

/** Where a failure stops the task, a resume takes up everything where it stopped. A retry that failed stays as it is. */
function stoppedSteps(graph: PlanGraph, state: TaskState): number[] {
  const isSpentRetry = (node: number): boolean =>
    state.steps[node]!.status === "failed" &&
    judgesFailures(graph, graph.parent[node] ?? node) &&
    graph.parent[node] !== undefined;
  return [...graph.steps.keys()].filter((at) => {
    const { status, reason } = state.steps[at]!;
    const wasStopped = status === "cancelled" || reason === "blocked" || hasFailed(graph, state, at);
    return wasStopped && !withEnclosing(graph, at).some(isSpentRetry);
  });
}

/**
 * What a resume opens again: cancelled steps, unhandled failures, and what was decided because of them.
 * A failure whose repair is still to come is left to that repair.
 */
export function stepsToReopen(graph: PlanGraph, state: TaskState): number[] {
  if (graph.plan.onFailure) return stoppedSteps(graph, state);
  const all = [...graph.steps.keys()];
  const statusOf = (at: number): string => state.steps[at]!.status;
  const mayHandle = (at: number): boolean => statusOf(at) !== "failed" && statusOf(at) !== "skipped";
  const failures = unhandledAmong(graph, state, all, mayHandle);
  const dependents = invert(graph.needs);
  const reopened = new Set([...failures, ...all.filter((at) => statusOf(at) === "cancelled")]);
  for (const at of reopened) {
    // A loop goes on with new passes. A for_each runs its failed items again.
    if (statusOf(at) === "failed" && state.steps[at]!.items) {
      for (const inner of unhandledAmong(graph, state, withDescendants(graph, at).slice(1), mayHandle))
        reopened.add(inner);
    }
    const group = graph.parent[at];
    if (group !== undefined && hasEnded(state.steps[group]!) && statusOf(group) !== "succeeded")
      reopened.add(group);
    const skippedWithIt =
      statusOf(at) === "skipped" ||
      (statusOf(at) === "failed" && !repetitionOf(graph.steps[at]!) && state.steps[at]!.error !== undefined)
        ? (graph.children.get(at) ?? [])
        : [];
    for (const later of [...dependents[at]!, ...skippedWithIt])
      if (statusOf(later) === "skipped") reopened.add(later);
  }
  return [...reopened];
}
