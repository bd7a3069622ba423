/** What a step would be given, as far as that is known before anything has run. */
import { toldNeeds } from "../engine/assignment.js";
import type { Action } from "../plan/action.js";
import { evaluate, isVariable, leavesOf, literalOf, reach, refName, sketch } from "../plan/expr.js";
import { type PlanGraph, withEnclosing } from "../plan/graph.js";
import {
  type ActionStep,
  type Expr,
  isAction,
  isBranch,
  type Json,
  mapExprs,
  type Need,
  type Outcome,
  type OutputRef,
  type Plan,
  type Step,
  type Variable,
} from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import type { TaskState } from "../scheduler/state.js";
import type { NeedReport } from "../steps/context.js";
import { hasTemplates, templateOperators } from "../steps/fill-in.js";

const placeholder = (step: string, ...path: string[]): string => `\${${refName({ step, path })}}`;

/** The plan as it runs if every condition on an output holds: a loop makes one pass, and an unknown list has one item. */
export function assumed(plan: Plan): Plan {
  // The for_each steps whose items are known already.
  const listed = new Set<string>();
  let paths: ReturnType<typeof pathsRead> | undefined;
  const readsOutputs = (expr: Expr): boolean =>
    leavesOf(expr).some((leaf) => !("var" in leaf && listed.has(leaf.var)));
  const steps = plan.steps.map((step): Step => {
    const guarded = {
      ...step,
      exits: undefined,
      if: step.if !== undefined && readsOutputs(step.if) ? true : step.if,
    };
    if (isAction(guarded)) return guarded;
    const { repeat, each } = guarded.do.group;
    const group = {
      ...guarded.do.group,
      repeat: repeat && { ...repeat, until: true, give_up: undefined },
      each,
    };
    if (each && !readsOutputs(each.over)) listed.add(step.id);
    else if (each && !Array.isArray(each.over)) {
      paths ??= pathsRead(plan);
      group.each = { ...each, over: [literalOf(sampleItem(each.as, paths.get(step.id)))] };
    }
    return { ...guarded, do: { group } };
  });
  return { ...plan, steps };
}

/** The plan with each template rendered that reads nothing but variables that no step changes. */
export async function withKnownTexts(plan: Plan): Promise<Plan> {
  if (!plan.variables || !plan.steps.some((step) => isAction(step) && hasTemplates(step))) return plan;
  const changed = new Set(
    plan.steps.flatMap((step) =>
      Object.keys({ ...step.set, ...(!isAction(step) && step.do.group.variables) }),
    ),
  );
  const known = evaluate({ map: plan.variables }, () => undefined);
  const isKnown = (leaf: OutputRef | Variable): boolean =>
    "step" in leaf &&
    isVariable(leaf) &&
    Object.hasOwn(plan.variables!, leaf.path[0]!) &&
    !changed.has(leaf.path[0]!);
  const operate = await templateOperators({}, []);
  const rendered = (expr: Expr): Expr => {
    if (typeof expr !== "object" || expr === null || "step" in expr || "var" in expr) return expr;
    if (Array.isArray(expr)) return expr.map(rendered);
    if ("map" in expr)
      return {
        map: Object.fromEntries(Object.entries(expr.map).map(([key, item]) => [key, rendered(item)])),
      };
    if (!leavesOf(expr).every(isKnown) || JSON.stringify(expr).includes("env_var")) return expr;
    try {
      return literalOf(evaluate(expr, (ref) => reach(known, ref.path), operate));
    } catch (error) {
      // The step may not be reached with this input.
      if (error instanceof Refusal) return expr;
      throw error;
    }
  };
  const steps = plan.steps.map((step): Step => {
    if (!isAction(step)) return step;
    const { map } = rendered({ map: step.do.with }) as { map: ActionStep["do"]["with"] };
    return { ...step, do: { ...step.do, with: map } };
  });
  return { ...plan, steps };
}

/** By group, the paths into its item that steps read. */
function pathsRead(plan: Plan): Map<string, string[][]> {
  const paths = new Map<string, string[][]>();
  const note = (expr: Expr): Expr => {
    for (const leaf of leavesOf(expr)) {
      if (!("var" in leaf && leaf.path)) continue;
      if (!paths.has(leaf.var)) paths.set(leaf.var, []);
      paths.get(leaf.var)!.push(leaf.path);
    }
    return expr;
  };
  for (const step of plan.steps) {
    mapExprs(step, note);
    if (isAction(step)) note(step.scopeFrom ?? null);
  }
  return paths;
}

/** A placeholder for an item, with each key that the body reads. */
function sampleItem(name: string, paths: string[][] = []): Json {
  const sample: Record<string, Json> = {};
  for (const path of paths) {
    let table = sample;
    path.forEach((key, depth) => {
      if (typeof table[key] !== "object")
        table[key] = depth === path.length - 1 ? `{{${[name, ...path].join(".")}}}` : {};
      table = table[key] as Record<string, Json>;
    });
  }
  return Object.keys(sample).length > 0 ? sample : `{{${name}}}`;
}

/** The branch conditions on a step and on the inclusions around it. */
export function conditionsOf(graph: PlanGraph, at: number): (Need & { on: Outcome })[] {
  return withEnclosing(graph, at)
    .flatMap((node) => graph.steps[node]!.needs ?? [])
    .filter(isBranch);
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
      let state: string = isReached ? statusOf(node) : isBranch(need) ? need.on : "succeeded";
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
    { map: (graph.steps[at] as ActionStep).do.with },
    ({ step, path }) => (skipped.has(step) ? "" : placeholder(step, ...path)),
    sketch,
  );
  return { action: action as Action, needs };
}
