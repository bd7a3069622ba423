/** A step's `compensate` runs as a command step of its own, which a task's graph gains when it is needed. */
import { placeOf } from "./action.js";
import { appendSteps, type PlanGraph } from "./graph.js";
import { type ActionStep, isAction, type Step } from "./plan.js";

const SUFFIX = "[undo]";

export const undoOf = (id: string): string => id + SUFFIX;

/** For the id of an undo, that of the step that it undoes. */
export const undoneBy = (id: string): string | undefined =>
  id.endsWith(SUFFIX) ? id.slice(0, -SUFFIX.length) : undefined;

export const canBeUndone = (step: Step): step is ActionStep =>
  isAction(step) && (step.do.with.compensate ?? step.do.with.undo) !== undefined;

/** What the undo of a step is given. */
export function undoAction(step: ActionStep): ActionStep["do"]["with"] {
  const { compensate, undo, env, workspace, protect } = step.do.with;
  if (undo) return (undo as { map: ActionStep["do"]["with"] }).map;
  const entries = Object.entries({ command: compensate, env, workspace, protect });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as ActionStep["do"]["with"];
}

/** It runs where its step ran, unless `isApart` gives it a worktree in place of the shared workspace. Returns its position. */
export function addUndo(
  graph: PlanGraph,
  id: string,
  given: ActionStep["do"]["with"],
  isApart: boolean,
): number {
  const step = graph.steps[graph.position.get(id)!] as ActionStep;
  const place = placeOf(step);
  const undo: ActionStep = {
    id: undoOf(id),
    copyOf: step.copyOf ?? id,
    timeout: step.timeout,
    locks: step.locks,
    scope: place === "worktree" ? (step.scope ?? []) : place === "shared" && isApart ? ["."] : undefined,
    name: step.name && undoOf(step.name),
    do: { kind: step.do.kind === "tool" ? "tool" : "command", with: given },
  };
  const known = graph.position.get(undo.id);
  if (known === undefined) appendSteps(graph, [undo]);
  else graph.steps[known] = undo;
  return graph.position.get(undo.id)!;
}
