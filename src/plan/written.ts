import { positionOf, repetitionOf, writtenName } from "./copies.js";
import { asText, INTERNAL, isVariable, outline, refName, rewrite } from "./expr.js";
import { type PlanGraph, withEnclosing } from "./graph.js";
import { normalizePath } from "./paths.js";
import type { ActionStep, Expr, OutputRef } from "./plan.js";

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

/** Without the mark and the place that keep horde's own variables apart from an author's. */
const plainName = (name: string): string =>
  name.startsWith(INTERNAL) ? name.slice(INTERNAL.length).split(":")[0]! : name;

/** A step that only works out a value stands for what its author wrote. */
function valueStepText({ step, path }: OutputRef, graph?: PlanGraph): string | undefined {
  const at = graph && positionOf(graph, step);
  const action = at === undefined ? undefined : (graph!.steps[at] as ActionStep).do;
  return action?.kind === "value" && path.join() === "result"
    ? asText(outline(action.with.value!))
    : undefined;
}

/** A condition as an author would write it, with inputs filled in. `graph` knows what its variables are called. */
export function conditionText(expr: Expr, graph?: PlanGraph, isInner = false): string {
  if (Array.isArray(expr)) return `[${expr.map((item) => conditionText(item, graph)).join(", ")}]`;
  if (typeof expr !== "object" || expr === null) return JSON.stringify(expr);
  if ("step" in expr && isVariable(expr)) return plainName(refName(expr));
  const worked = "step" in expr ? valueStepText(expr, graph) : undefined;
  if (worked !== undefined) return worked;
  if ("step" in expr)
    return [
      "steps",
      writtenName(expr.step),
      ...(expr.path.length > 0 ? expr.path.map(plainName) : ["status"]),
    ].join(".");
  if ("var" in expr && graph) {
    const name = repetitionOf(graph.steps[graph.position.get(expr.var)!]!)?.each?.as ?? "iteration";
    return [name, ...(expr.path ?? [])].join(".");
  }
  if (!("op" in expr) || expr.op === "text" || expr.op === "one_of") return asText(outline(expr));
  const args = expr.args.map((arg) => conditionText(arg, graph, true));
  if (expr.op === "or_null") return args[0]!;
  if (expr.op === "not") return `not ${args[0]}`;
  const text = args.join(` ${SPELLINGS[expr.op]} `);
  return isInner ? `(${text})` : text;
}

/** What decides whether and how often a step runs, in words. */
export function controlText(graph: PlanGraph, at: number): string | undefined {
  const step = graph.steps[at]!;
  const { repeat, each } = repetitionOf(step) ?? {};
  const parts = [
    step.if !== undefined && `if ${conditionText(step.if, graph)}`,
    repeat?.retries && `at most ${repeat.max} attempts`,
    repeat && !repeat.retries && `until ${conditionText(repeat.until, graph)}, at most ${repeat.max} times`,
    each && `for each ${each.as} in ${conditionText(each.over, graph)}`,
  ];
  return parts.filter(Boolean).join("; ") || undefined;
}

/** The same for a step and the groups around it, outermost first. */
export function controlAround(graph: PlanGraph, at: number): string | undefined {
  return (
    withEnclosing(graph, at)
      .flatMap((node) => controlText(graph, node) ?? [])
      .reverse()
      .join("; ") || undefined
  );
}

/** A step's scope, with each item under the name that its author gave it. */
export function scopeText(graph: PlanGraph, { scope = [], scopeFrom }: ActionStep): string[] {
  const named = (part: Expr): Expr => rewrite(part, (leaf) => `{{${conditionText(leaf, graph)}}}`);
  return scopeFrom?.map((part) => normalizePath(asText(outline(named(part))))) ?? scope;
}
