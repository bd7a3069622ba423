/**
 * A step that repeats is a group around one body, named `id[]`. The plan holds only that body.
 * A running task's graph holds none of it, and gains a copy `id[0]`, `id[1]` for each item or pass.
 */
import { asText, evaluate, leavesOf, literalOf, reach, rewrite } from "./expr.js";
import { appendSteps, graphOf, type PlanGraph } from "./graph.js";
import { filledScopeFault, normalizePath } from "./paths.js";
import { type Expr, type Group, isAction, type Json, mapExprs, type Plan, type Step } from "./plan.js";
import { failure, quote } from "./refusal.js";

export const bodyOf = (id: string): string => `${id}[]`;

/** The name that an author knows a body or a copy by. */
export const writtenName = (id: string): string => id.replace(/\[\d*\]/g, "");

/** For a copy, the id of the body that it was made from. */
export const plannedId = (id: string): string => id.replace(/\[\d+\]/g, "[]");

const stepsById = new WeakMap<Plan, Map<string, Step>>();

/** The plan's step that an attempt's step is, or is a copy of. */
export function plannedStep(plan: Plan, id: string): Step | undefined {
  const byId = stepsById.get(plan) ?? new Map(plan.steps.map((step) => [step.id, step]));
  stepsById.set(plan, byId);
  return byId.get(id) ?? byId.get(plannedId(id));
}

export function repetitionOf(step: Step): Pick<Group, "repeat" | "each"> | undefined {
  return !isAction(step) && (step.do.group.repeat || step.do.group.each) ? step.do.group : undefined;
}

/** Splits steps into those that stand by themselves, and the bodies of the groups among those that repeat. */
function setBodiesAside(steps: readonly Step[], bodies: Map<string, Step[]>): Step[] {
  const bodyAround = new Map<string, Step[]>();
  return steps.filter((step) => {
    const body = step.in === undefined ? undefined : bodyAround.get(step.in);
    body?.push(step);
    if (body && !isAction(step)) bodyAround.set(step.id, body);
    else if (repetitionOf(step)) {
      bodies.set(step.id, []);
      bodyAround.set(step.id, bodies.get(step.id)!);
    }
    return !body;
  });
}

/** The graph that a task starts with. */
export function runGraphOf(plan: Plan): PlanGraph {
  const bodies = new Map<string, Step[]>();
  return { ...graphOf({ ...plan, steps: setBodiesAside(plan.steps, bodies) }), plan, bodies };
}

/** Brings a task's graph up to a plan with more steps. Copies keep their places. */
export function adoptPlan(graph: PlanGraph, plan: Plan): void {
  const { steps, bodies } = runGraphOf(plan);
  const known = steps.filter(({ id }) => graph.position.has(id));
  appendSteps(
    graph,
    steps.filter(({ id }) => !graph.position.has(id)),
  );
  for (const step of known) {
    const at = graph.position.get(step.id)!;
    graph.steps[at] = step;
    graph.needs[at] = step.needs?.map((need) => graph.position.get(need.step)!) ?? [];
  }
  for (const [id, body] of bodies) graph.bodies.set(id, body);
  graph.plan = plan;
}

/** An item chooses a place inside what the author wrote. It may not lead out of that, or widen it. */
function scopeFrom(parts: Expr[]): string[] {
  return parts.map((part) => {
    const path = asText(evaluate(part, () => ""));
    const fault = typeof part === "string" ? undefined : filledScopeFault(path);
    if (fault) throw failure(`the scope ${quote(path)} ${fault}`, "give items that are plain relative paths");
    return normalizePath(path);
  });
}

/** The steps of one pass or item. Throws a Refusal if the item does not fit the body. */
export function copyOfBody(graph: PlanGraph, group: string, index: number, item: Json): Step[] {
  const [from, to] = [bodyOf(group), `${group}[${index}]`];
  const rename = (id: string): string => (id.startsWith(from) ? to + id.slice(from.length) : id);
  const fill =
    (isScope: boolean) =>
    (expr: Expr): Expr =>
      rewrite(expr, (leaf) => {
        if ("step" in leaf) return { ...leaf, step: rename(leaf.step) };
        if (leaf.var !== group) return { ...leaf, var: rename(leaf.var) };
        const value = reach(item, leaf.path ?? []);
        if (value === undefined)
          throw failure(
            `the item ${quote(asText(item))} has no ${leaf.path!.join(".")}`,
            "give every item the keys that the step reads",
          );
        if (isScope && normalizePath(asText(value)) === ".")
          throw failure(
            `the item ${quote(asText(value))} names no path, so it would widen the scope`,
            "leave it out of the list",
          );
        return literalOf(value);
      });
  return graph.bodies.get(group)!.map((step) => {
    const copy = mapExprs(step, fill(false));
    Object.assign(copy, { id: rename(step.id), in: rename(step.in!), copyOf: step.copyOf ?? step.id });
    if (step.needs) copy.needs = step.needs.map((need) => ({ ...need, step: rename(need.step) }));
    if (isAction(copy) && isAction(step) && step.scopeFrom) {
      copy.scopeFrom = step.scopeFrom.map(fill(true));
      if (leavesOf(copy.scopeFrom).length === 0)
        [copy.scope, copy.scopeFrom] = [scopeFrom(copy.scopeFrom), undefined];
    }
    return copy;
  });
}

export function addCopy(graph: PlanGraph, group: string, index: number, item: Json): void {
  appendSteps(graph, setBodiesAside(copyOfBody(graph, group, index, item), graph.bodies));
}

/** Where a reference leads. From outside a loop, its body means its latest pass; undefined if there has been none. */
export function positionOf(graph: PlanGraph, id: string): number | undefined {
  const at = graph.position.get(id);
  if (at !== undefined) return at;
  for (let cut = id.indexOf("[]"); cut >= 0; cut = id.indexOf("[]", cut + 1)) {
    if (!graph.bodies.has(id.slice(0, cut))) continue;
    const latest = graph.children.get(graph.position.get(id.slice(0, cut))!)!.at(-1);
    return latest === undefined ? undefined : positionOf(graph, graph.steps[latest]!.id + id.slice(cut + 2));
  }
  return undefined;
}

/** Positions with each group followed by what it holds, which is not the order in which copies were added. */
export function readingOrder(graph: PlanGraph): number[] {
  const below = (at: number): number[] => [at, ...(graph.children.get(at) ?? []).flatMap(below)];
  return graph.bodies.size === 0
    ? [...graph.steps.keys()]
    : [...graph.steps.keys()].filter((at) => graph.parent[at] === undefined).flatMap(below);
}
