/** A variable holds a literal, or refers to the output that has its value, so that no value is journalled twice. */
import { INTERNAL, isRef } from "../plan/expr.js";
import { type PlanGraph, withEnclosing } from "../plan/graph.js";
import type { Expr, GroupStep } from "../plan/plan.js";
import type { StepState, TaskState } from "./state.js";

type Table = Record<string, Expr>;

/** The groups around a step that have variables of their own, innermost first. */
function holdersAround(graph: PlanGraph, at: number): number[] {
  return withEnclosing(graph, at)
    .slice(1)
    .filter((group) => (graph.steps[group] as GroupStep).do.group.variables);
}

/** Where the step's `set` goes. */
export function variablesAround(graph: PlanGraph, state: TaskState, at: number): Table {
  const [holder] = holdersAround(graph, at);
  if (holder === undefined) return state.variables;
  state.steps[holder]!.variables ??= {};
  return state.steps[holder]!.variables;
}

function descend(held: Expr | undefined, path: readonly string[]): Expr | undefined {
  if (path.length === 0) return held;
  if (isRef(held)) return { step: held.step, path: [...held.path, ...path] };
  if (typeof held !== "object" || held === null) return undefined;
  const table = ("map" in held && !Array.isArray(held) ? held.map : held) as Table;
  return Object.prototype.propertyIsEnumerable.call(table, path[0]!)
    ? descend(table[path[0]!], path.slice(1))
    : undefined;
}

/** What the variable `path[0]` holds at the rest of the path, as the step `reader` sees it. */
export function heldIn(
  graph: PlanGraph,
  state: TaskState,
  path: readonly string[],
  reader?: number,
): Expr | undefined {
  const tables = (reader === undefined ? [] : holdersAround(graph, reader)).flatMap((group) => [
    state.steps[group]!.variables ?? {},
    (graph.steps[group] as GroupStep).do.group.variables!,
  ]);
  const table = [...tables, state.variables].find((each) => Object.hasOwn(each, path[0]!));
  return table && descend({ map: table }, path);
}

/** What the steps inside a group have set. */
export function ownVariables({ variables = {} }: StepState): Expr {
  return {
    map: Object.fromEntries(Object.entries(variables).filter(([name]) => !name.startsWith(INTERNAL))),
  };
}
