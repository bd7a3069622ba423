/** What a step would be given, as far as that is known before anything has run. */
import { toldNeeds } from "../engine/assignment.js";
import type { Action } from "../plan/action.js";
import { evaluate, literalOf, refName, rewrite } from "../plan/expr.js";
import { type PlanGraph, withEnclosing } from "../plan/graph.js";
import {
  type ActionStep,
  type Expr,
  isAction,
  type Json,
  mapExprs,
  type Need,
  type OutputRef,
  type Plan,
  type Step,
  type Variable,
} from "../plan/plan.js";
import type { TaskState } from "../scheduler/state.js";
import type { NeedReport } from "../steps/context.js";

const placeholder = (step: string, ...path: string[]): string => `\${${refName({ step, path })}}`;

/** A placeholder is among no input's choices, so that check is left to the run. */
function withoutChoices(expr: Expr): Expr {
  if (typeof expr !== "object" || expr === null || "step" in expr || "var" in expr) return expr;
  if (Array.isArray(expr)) return expr.map(withoutChoices);
  if ("op" in expr)
    return {
      op: "text",
      args: (expr.op === "one_of" ? expr.args.slice(0, 1) : expr.args).map(withoutChoices),
    };
  return {
    map: Object.fromEntries(Object.entries(expr.map).map(([key, item]) => [key, withoutChoices(item)])),
  };
}

/** The plan as it runs if every condition on an output holds: a loop makes one pass, and an unknown list has one item. */
export function assumed(plan: Plan): Plan {
  // The for_each steps whose items are known already.
  const listed = new Set<string>();
  const readsOutputs = (expr: Expr): boolean =>
    JSON.stringify(rewrite(expr, (leaf) => ("var" in leaf && listed.has(leaf.var) ? leaf : null))) !==
    JSON.stringify(expr);
  const steps = plan.steps.map((step): Step => {
    const guarded = step.if !== undefined && readsOutputs(step.if) ? { ...step, if: true } : step;
    if (isAction(guarded)) return guarded;
    const { repeat, each } = guarded.do.group;
    const group = { ...guarded.do.group, repeat: repeat && { ...repeat, until: true }, each };
    if (each && !readsOutputs(each.over)) listed.add(step.id);
    else if (each && !Array.isArray(each.over))
      group.each = { ...each, over: [literalOf(sampleItem(plan, guarded.id, each.as))] };
    return { ...guarded, do: { group } };
  });
  return { ...plan, steps };
}

/** A placeholder for an item, with each key that the body reads. */
function sampleItem(plan: Plan, group: string, name: string): Json {
  const sample: Record<string, Json> = {};
  const note = (leaf: OutputRef | Variable): Expr => {
    const path = "var" in leaf && leaf.var === group ? (leaf.path ?? []) : [];
    let table = sample;
    path.forEach((key, depth) => {
      if (typeof table[key] !== "object")
        table[key] = depth === path.length - 1 ? `{{${[name, ...path].join(".")}}}` : {};
      table = table[key] as Record<string, Json>;
    });
    return leaf;
  };
  for (const step of plan.steps) {
    mapExprs(step, (expr) => rewrite(expr, note));
    if (isAction(step)) rewrite(step.scopeFrom ?? null, note);
  }
  return Object.keys(sample).length > 0 ? sample : `{{${name}}}`;
}

/** The branch conditions on a step and on the inclusions around it. */
export function conditionsOf(graph: PlanGraph, at: number): Required<Need>[] {
  return withEnclosing(graph, at)
    .flatMap((node) => graph.steps[node]!.needs ?? [])
    .filter((need): need is Required<Need> => need.on !== undefined);
}

/**
 * `success` is the end of a run in which nothing fails. A step that such a run skips
 * is seen as it would be once its conditions hold.
 */
export function foresee(
  graph: PlanGraph,
  success: TaskState,
  at: number,
): { action: Action; needs: NeedReport[] } {
  const statusOf = (node: number): string => success.steps[node]?.status ?? "skipped";
  const isReached = statusOf(at) !== "skipped";
  const needs = toldNeeds(graph, at).flatMap(({ need, actions }) =>
    actions.map((node): NeedReport => {
      const step = graph.steps[node]!.id;
      let state = isReached ? statusOf(node) : (need.on ?? "succeeded");
      // Which step of an inclusion fails, or which of its branches is taken, only the run can tell.
      if (!isReached && step !== need.step && state !== "skipped" && state !== statusOf(node))
        state = placeholder(step, "status");
      return {
        step,
        state,
        result: state === "skipped" ? "" : placeholder(step, "result"),
        error: state === "failed" ? placeholder(step, "error") : undefined,
      };
    }),
  );
  const skipped = new Set(needs.filter(({ state }) => state === "skipped").map(({ step }) => step));
  const action = evaluate(
    withoutChoices({ map: (graph.steps[at] as ActionStep).do.with }),
    ({ step, path }) => (skipped.has(step) ? "" : placeholder(step, ...path)),
  );
  return { action: action as Action, needs };
}
