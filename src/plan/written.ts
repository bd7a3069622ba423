import { repetitionOf, writtenName } from "./copies.js";
import { asText, outline } from "./expr.js";
import { type PlanGraph, withEnclosing } from "./graph.js";
import type { Expr, Step } from "./plan.js";

const SPELLINGS: Record<string, string> = {
  eq: "==",
  ne: "!=",
  lt: "<",
  le: "<=",
  gt: ">",
  ge: ">=",
  in: "in",
  not_in: "not in",
  and: "and",
  or: "or",
};

/** A condition as an author would write it, with inputs filled in. */
export function conditionText(expr: Expr, isInner = false): string {
  if (Array.isArray(expr)) return `[${expr.map((item) => conditionText(item)).join(", ")}]`;
  if (typeof expr !== "object" || expr === null) return JSON.stringify(expr);
  if ("step" in expr)
    return ["steps", writtenName(expr.step), ...(expr.path.length > 0 ? expr.path : ["status"])].join(".");
  if (!("op" in expr) || expr.op === "text" || expr.op === "one_of") return asText(outline(expr));
  const args = expr.args.map((arg) => conditionText(arg, true));
  if (expr.op === "not") return `not ${args[0]}`;
  const text = args.join(` ${SPELLINGS[expr.op]} `);
  return isInner ? `(${text})` : text;
}

/** What decides whether and how often a step runs, in words. */
export function controlText(step: Step): string | undefined {
  const { repeat, each } = repetitionOf(step) ?? {};
  const parts = [
    step.if !== undefined && `if ${conditionText(step.if)}`,
    repeat && `until ${conditionText(repeat.until)}, at most ${repeat.max} times`,
    each && `for each ${each.as} in ${conditionText(each.over)}`,
  ];
  return parts.filter(Boolean).join("; ") || undefined;
}

/** The same for a step and the groups around it, outermost first. */
export function controlAround(graph: PlanGraph, at: number): string | undefined {
  return (
    withEnclosing(graph, at)
      .flatMap((node) => controlText(graph.steps[node]!) ?? [])
      .reverse()
      .join("; ") || undefined
  );
}
