import { holds, type Lookup, operandOf } from "../plan/condition.js";
import { isVariable, literalOf } from "../plan/expr.js";
import type { Expr } from "../plan/plan.js";
import { lookUp } from "./outputs.js";
import { hasFailed } from "./rules.js";
import type { Emit, Schedule } from "./schedule.js";
import { heldIn } from "./variables.js";

/** Has a step that has just ended set its variables, and take the first of its exits that holds. */
export function conclude({ graph, state, load }: Schedule, at: number, emit: Emit): void {
  const { id: step, set, exits } = graph.steps[at]!;
  if (!(set || exits) || state.steps[at]!.status === "skipped" || hasFailed(graph, state, at)) return;
  const lookup: Lookup = (ref) => lookUp(graph, state, ref, load, at);

  /** Outputs never change, so they stay references. All else is worked out now. */
  const fixed = (expr: Expr): Expr | undefined => {
    if (typeof expr !== "object" || expr === null || "var" in expr) return expr;
    if (Array.isArray(expr)) return expr.map((item) => fixed(item) ?? null);
    if ("step" in expr) return isVariable(expr) ? heldIn(graph, state, expr.path, at) : expr;
    if ("map" in expr) return { map: fixedTable(expr.map) };
    const value = operandOf(expr, lookup);
    return value === undefined ? undefined : literalOf(value);
  };
  const fixedTable = (table: Record<string, Expr>): Record<string, Expr> =>
    Object.fromEntries(
      Object.entries(table)
        .map(([name, expr]) => [name, fixed(expr)])
        .filter(([, value]) => value !== undefined),
    );

  if (set) emit({ kind: "step.set", step, values: fixedTable(set) });
  const exit = exits?.find((each) => holds(each.if, lookup));
  // A failure wins over an early success.
  if (exit && (!state.exit || (exit.error && !state.exit.error)))
    emit({ kind: "task.exiting", step, error: exit.error });
}
