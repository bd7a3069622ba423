/** Which steps a failure or a cancel undoes, and what a resume does about them. */
import { literalOf, rewrite } from "../plan/expr.js";
import { isAllOrNothing, type PlanGraph, withDescendants, withEnclosing } from "../plan/graph.js";
import { invert } from "../plan/order.js";
import type { ActionStep, Expr, Json, OutputRef, Variable } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import { canBeUndone, undoAction, undoneBy, undoOf } from "../plan/undo.js";
import type { Fact } from "./events.js";
import { hasEnded, type StepState, type TaskState } from "./state.js";

function undoState(graph: PlanGraph, state: TaskState, at: number): StepState | undefined {
  return state.steps[at]!.undone && state.steps[graph.position.get(undoOf(graph.steps[at]!.id))!];
}

export function isCompensated(graph: PlanGraph, state: TaskState, at: number): boolean {
  return state.steps[at]?.status === "succeeded" && undoState(graph, state, at)?.status === "succeeded";
}

function isCommitted(graph: PlanGraph, state: TaskState, at: number): boolean {
  return isAllOrNothing(graph, graph.parent[at]) && state.steps[graph.parent[at]!]!.status === "succeeded";
}

/**
 * What is left of rolling back a group, or without one the task: the steps to undo, in the order in which they finished,
 * or to wait for the undo that is under way.
 */
export function undosOwed(graph: PlanGraph, state: TaskState, group?: number): number[] | "wait" {
  const owed: number[] = [];
  for (const at of group === undefined ? graph.steps.keys() : withDescendants(graph, group)) {
    const undo = undoState(graph, state, at);
    // A step that a resume has opened again may still be owed its undo.
    if (!undo && (!canBeUndone(graph.steps[at]!) || state.steps[at]!.status !== "succeeded")) continue;
    if (!undo && isCommitted(graph, state, at)) continue;
    if (undo && !hasEnded(undo)) return "wait";
    if (!undo || undo.status === "cancelled") owed.push(at);
  }
  return owed.sort((a, b) => state.steps[a]!.order! - state.steps[b]!.order!);
}

export function hasUndosLeft(graph: PlanGraph, state: TaskState): boolean {
  const owed = undosOwed(graph, state);
  return owed === "wait" || owed.length > 0;
}

/** The steps that stand undone, or are being undone, for the task as a whole. */
export function undoneForTask({ steps }: TaskState): number[] {
  return [...steps.keys()].filter(
    (at) => steps[at]!.status === "succeeded" && steps[at]!.undone && steps[at]!.undone.group === undefined,
  );
}

export const hasWorkLeft = (graph: PlanGraph, state: TaskState): boolean =>
  graph.steps.some(({ id }, at) => undoneBy(id) === undefined && !hasEnded(state.steps[at]!));

export const undosToRetry = (graph: PlanGraph, state: TaskState): number[] =>
  undoneForTask(state)
    .map((at) => graph.position.get(undoOf(graph.steps[at]!.id))!)
    .filter((at) => state.steps[at]!.status === "failed");

export function undoing(
  graph: PlanGraph,
  state: TaskState,
  at: number,
  group: number | undefined,
  read: (ref: OutputRef) => Json | undefined,
): Fact {
  const step = graph.steps[at] as ActionStep;
  const fill = (leaf: OutputRef | Variable): Expr => {
    try {
      const value = "step" in leaf ? read(leaf) : undefined;
      return value === undefined ? leaf : literalOf(value);
    } catch (error) {
      // The undo's attempt fails with the same message.
      if (error instanceof Refusal) return leaf;
      throw error;
    }
  };
  // An undo that was cut short keeps what it was given: by now its step may offer no outputs.
  const begun = state.steps[at]!.undone && (graph.steps[graph.position.get(undoOf(step.id))!] as ActionStep);
  const { map } = rewrite({ map: begun?.do.with ?? undoAction(step) }, fill) as { map: Record<string, Expr> };
  // Edits that a stopped step left in the shared workspace must not be merged with an undo's.
  const apart = state.sharedEdits && true;
  return { kind: "step.undoing", step: step.id, with: map, group: graph.steps[group ?? -1]?.id, apart };
}

/** A skipped group may hold steps that succeeded before an earlier resume. Those stand. */
function withSkippedInside(graph: PlanGraph, state: TaskState, at: number): number[] {
  if (state.steps[at]!.status !== "skipped") return [];
  return [at, ...(graph.children.get(at) ?? []).flatMap((inner) => withSkippedInside(graph, state, inner))];
}

/**
 * What a resume opens besides `reopened`. An undone step runs again if what it was undone for does.
 * Steps that followed it are `kept`: they wait for it, so that their own followers do, and then stand as they were.
 */
export function stepsToRedo(
  graph: PlanGraph,
  state: TaskState,
  reopened: readonly number[],
): { again: number[]; kept: number[] } {
  const all = [...graph.steps.keys()];
  // A group that was cancelled halfway through its rollback counts too: the rest of it was undone for the task.
  const retried = new Set(
    reopened
      .filter((at) => state.steps[at]!.status === "failed" || state.steps[at]!.status === "cancelled")
      .flatMap((at) => withEnclosing(graph, at))
      .map((at) => graph.steps[at]!.id),
  );
  const undone = all.filter((at) => {
    const { undone, status } = state.steps[at]!;
    return undone && status === "succeeded" && (undone.group === undefined || retried.has(undone.group));
  });
  const again = new Set(
    undone.flatMap((at) => withEnclosing(graph, at)).filter((at) => hasEnded(state.steps[at]!)),
  );
  const [open, affected, kept] = [new Set(reopened), new Set(again), [] as number[]];
  const dependents = again.size > 0 ? invert(graph.needs) : [];
  for (const at of affected) {
    for (const later of dependents[at]!) {
      if (affected.has(later) || !hasEnded(state.steps[later]!)) continue;
      affected.add(later);
      if (open.has(later)) continue;
      if (state.steps[later]!.status !== "skipped") kept.push(later);
      else for (const inner of withSkippedInside(graph, state, later)) again.add(inner);
    }
  }
  return { again: [...again].filter((at) => !open.has(at)), kept };
}

/** A warning for each undo whose last attempt failed, since what it was to remove may still be there. */
export function failedUndos(graph: PlanGraph, state: TaskState): string[] {
  return graph.steps.flatMap(({ id }, at) => {
    const [step, last] = [undoneBy(id), state.steps[at]!.attempts.at(-1)];
    return step !== undefined && last?.state === "failed"
      ? `${quote(step)} could not be undone: ${last.error}; undo it yourself`
      : [];
  });
}
