import { rewrite } from "../plan/expr.js";
import { ancestorsOf, type PlanGraph, withDescendants } from "../plan/graph.js";
import { canonicalJson, contentHash } from "../plan/hash.js";
import {
  type ActionStep,
  type Expr,
  isAction,
  isBranch,
  mapExprs,
  type OutputRef,
  type Step,
  type Variable,
} from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { PinnedPlan } from "./compile.js";
import { isError, type Problem, type Report, type Source } from "./diagnostic.js";
import { Expander } from "./expand.js";
import { Resolver } from "./inclusions.js";
import type { StepSpec, Template, TemplateStep } from "./template.js";

export interface Addition {
  /** Of the plan as a task starts it: without bodies or copies. */
  graph: PlanGraph;
  /** The hash of the plan that is added to. */
  parent: string;
  steps: TemplateStep[];
  source: Source;
  roles: readonly string[];
  skills: readonly string[];
  /** The proposing step. The new steps join its inclusion, need it, and come before `successors`. */
  planner?: { at: number; successors: number[] };
}

/** The step whose outputs are read under this one's name: for a loop, its body. */
const giverOf = (graph: PlanGraph, step: Step): Step =>
  !isAction(step) && step.do.group.repeat ? graph.bodies.get(step.id)![0]! : step;

/** What the compiler must know of a step that is already in the plan: its place in the graph and its outputs. */
function standIn(
  graph: PlanGraph,
  at: number,
  local: (id: string) => string | undefined,
  alsoNeeds: string[],
): StepSpec {
  const placed = graph.steps[at]!;
  const step = giverOf(graph, placed);
  const holder = graph.parent[at];
  // An inclusion comes after its steps, and those after what it needs.
  const around = [...(graph.children.get(at) ?? []), ...(holder === undefined ? [] : graph.needs[holder]!)];
  const needs = [...graph.needs[at]!, ...around].flatMap((need) => local(graph.steps[need]!.id) ?? []);
  const spec: StepSpec = { id: local(placed.id)!, needs: [...needs, ...alsoNeeds], join: "any" };
  if (!isAction(step) && step.do.group.each)
    return { ...spec, output_types: { results: "array", failed: "array" } };
  if (!isAction(step))
    return {
      ...spec,
      output_types: Object.fromEntries(
        Object.keys(step.do.group.outputs ?? {}).map((alias) => [alias, "object"]),
      ),
    };
  const output_types = (step.do.with.output_types as { map: StepSpec["output_types"] } | undefined)?.map;
  if (step !== placed) return { ...spec, kind: step.do.kind, output_types };
  const branch = step.needs?.find(isBranch);
  const when =
    branch && local(branch.step) !== undefined && around.length === 0
      ? { step: local(branch.step)!, status: branch.on }
      : undefined;
  return {
    ...spec,
    kind: step.do.kind,
    when,
    output_types,
    join: around.length > 0 || alsoNeeds.length > 0 ? "any" : step.join,
  };
}

/** An inclusion has no outputs of its own, only aliases for those of its steps. */
function throughAliases(graph: PlanGraph, step: ActionStep, index: number, report: Report): ActionStep {
  const follow = (ref: OutputRef | Variable): Expr => {
    if (!("step" in ref) || ref.path.length === 0) return ref;
    const named = graph.steps[graph.position.get(ref.step) ?? -1];
    if (!named) return ref;
    const target = giverOf(graph, named);
    if (isAction(target) || target.do.group.each) return { ...ref, step: target.id };
    const [name = "", ...rest] = ref.path;
    const { outputs = {} } = target.do.group;
    if (Object.hasOwn(outputs, name))
      return { step: outputs[name]!.step, path: [...outputs[name]!.path, ...rest] };
    const hint = "need one of its steps, and read that step's output";
    report(
      { path: ["steps", index] },
      { code: "bad-reference", message: `inclusion ${quote(ref.step)} has no output ${quote(name)}`, hint },
    );
    return ref;
  };
  return mapExprs(step, (expr) => rewrite(expr, follow)) as ActionStep;
}

/** Whether a proposed step may not be needed: it is a branch, or follows one that the planner does not. */
function mayBeSkipped(graph: PlanGraph, planner: number, added: Step[]): boolean {
  const upTo = (at: number): number[] => [at, ...ancestorsOf(graph, at)];
  const decided = new Set(upTo(planner));
  const needed = new Set(
    added.flatMap(({ needs = [] }) => needs.flatMap(({ step }) => graph.position.get(step) ?? [])),
  );
  const before = [...needed].flatMap(upTo).filter((at) => !decided.has(at));
  return [...added, ...before.map((at) => graph.steps[at]!)].some(
    (step) => step.if !== undefined || step.needs?.some(({ on }) => on),
  );
}

/** Or a planner could turn any failure green, a rejection too, with a step that does nothing. */
function checkRepairs(graph: PlanGraph, added: Step[], report: Report): void {
  added.forEach(({ needs }, index) => {
    const failed = needs?.find(({ step, on }) => on === "failed" && graph.position.has(step));
    if (!failed) return;
    const message = `a proposed step may not handle the failure of ${quote(failed.step)}, which is in the plan already`;
    const hint = "leave out when, or name a step of the same proposal";
    report({ path: ["steps", index, "when"] }, { code: "invalid-value", message, hint });
  });
}

/** A successor must not be skipped because one side of a proposed branch was. */
function afterProposal(successor: Step, added: Step[], branches: boolean, report: Report): Step {
  if (branches && !successor.join && successor.needs!.length > 1) {
    const message = `these steps branch, and ${quote(successor.id)}, which must follow them, has other needs too`;
    report(
      { path: ["steps"] },
      {
        code: "unreachable-step",
        message,
        hint: "propose steps that neither have a when or an if nor need a step with one; use attempts or checks for repairs",
      },
    );
  }
  return {
    ...successor,
    needs: [...successor.needs!, ...added.map(({ id }) => ({ step: id }))],
    ...(branches && { join: "any" }),
  };
}

/** A plan with more steps, checked by the same compiler. They are appended, so the others keep their positions. */
export function revisePlan({ graph, parent, steps, source, roles, skills, planner }: Addition): {
  problems: Problem[];
  pinned?: PinnedPlan;
} {
  const holder = planner && graph.parent[planner.at];
  const group = holder === undefined ? undefined : graph.steps[holder]!.id;
  const inside = holder === undefined ? [...graph.steps.keys()] : withDescendants(graph, holder).slice(1);
  const names = new Map(
    inside
      .map((at) => graph.steps[at]!.id)
      .map((id) => [id, group === undefined ? id : id.slice(group.length + 1)]),
  );
  const local = (id: string): string | undefined => names.get(id);
  const plannerId = planner && local(graph.steps[planner.at]!.id);
  const proposed = steps.map(({ spec, ...step }) => {
    const needs = [...(plannerId === undefined ? [] : [plannerId]), ...(spec.needs ?? [])].map(
      (id) => local(id) ?? id,
    );
    const when = spec.when && { ...spec.when, step: local(spec.when.step) ?? spec.when.step };
    return { ...step, spec: { ...spec, needs: [...new Set(needs)], when } };
  });
  const ids = proposed.map(({ spec }) => spec.id);
  const standIns = inside.map((at) => ({
    index: -1,
    spec: standIn(graph, at, local, planner?.successors.includes(at) ? ids : []),
  }));
  const { inputs } = graph.plan;
  const template: Template = {
    ...{
      name: "added steps",
      version: "",
      outputs: {},
      fallbacks: {},
      budget: {},
      source,
      damaged: new Set(),
    },
    inputs: new Map(Object.keys(inputs).map((name) => [name, {}])),
    steps: [...standIns, ...proposed],
  };

  const resolver = new Resolver({ load: () => undefined, names: () => [] }, roles, skills);
  const { problems } = resolver;
  const report: Report = (site, finding) => problems.push({ ...finding, source, site });
  const unit = resolver.resolve({ template, problems: [] }, []);
  if (!unit || problems.some(isError)) return { problems };
  const expander = new Expander(roles, problems);
  expander.expandRoot(
    { unit, group, inputs: new Map(Object.entries(inputs)), fallbacks: {}, skills: [] },
    template.name,
  );
  const added = expander.steps
    .slice(standIns.length)
    .map((step, index) => throughAliases(graph, step as ActionStep, index, report));
  added.forEach(({ id }, index) => {
    if (graph.position.has(id))
      report(
        { path: ["steps", index, "id"] },
        { code: "duplicate-step", message: `two steps are named ${quote(id)}`, hint: "rename the new one" },
      );
    const rival = [...graph.bodies.keys()].find((repeating) => id.startsWith(`${repeating}[`));
    if (rival !== undefined) {
      const message = `the copies of ${quote(rival)} could be named like ${quote(id)}`;
      report(
        { path: ["steps", index, "id"] },
        { code: "duplicate-step", message, hint: "rename the new step" },
      );
    }
  });
  if (planner) checkRepairs(graph, added, report);
  const branches = planner !== undefined && mayBeSkipped(graph, planner.at, added);
  const successors = new Set(planner?.successors.map((at) => graph.steps[at]!.id));
  const existing = graph.plan.steps.map((step) =>
    successors.has(step.id) ? afterProposal(step, added, branches, report) : step,
  );
  if (problems.some(isError)) return { problems };
  const plan = { ...graph.plan, parent, steps: [...existing, ...added] };
  const bytes = canonicalJson(plan);
  return { problems, pinned: { plan, bytes, hash: contentHash(bytes) } };
}
