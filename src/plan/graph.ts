import { type ActionStep, type Fallbacks, type GroupStep, isAction, type Plan, type Step } from "./plan.js";

/** A plan's structure, with steps named by their position in `steps`. Steps are only ever appended. */
export interface PlanGraph {
  plan: Plan;
  steps: Step[];
  position: Map<string, number>;
  needs: number[][];
  parent: (number | undefined)[];
  children: Map<number, number[]>;
  /** In a task's graph, the body of each group that repeats. */
  bodies: Map<string, Step[]>;
}

export function appendSteps(graph: PlanGraph, steps: readonly Step[]): void {
  const { position, children } = graph;
  for (const step of steps) position.set(step.id, graph.steps.push(step) - 1);
  for (const step of steps) {
    const at = graph.needs.push(step.needs?.map((need) => position.get(need.step)!) ?? []) - 1;
    const group = step.in === undefined ? undefined : position.get(step.in);
    graph.parent.push(group);
    if (!isAction(step)) children.set(at, []);
    if (group !== undefined) children.get(group)!.push(at);
  }
}

/** The plan as it is written, with each body that repeats once. */
export function graphOf(plan: Plan): PlanGraph {
  const graph: PlanGraph = {
    plan,
    steps: [],
    position: new Map(),
    needs: [],
    parent: [],
    children: new Map(),
    bodies: new Map(),
  };
  appendSteps(graph, plan.steps);
  return graph;
}

/** For a pass of a loop, the pass before it. */
export function passBefore(graph: PlanGraph, at: number): number | undefined {
  const group = graph.parent[at];
  if (group === undefined || !(graph.steps[group] as GroupStep).do.group.repeat) return undefined;
  const passes = graph.children.get(group)!;
  return passes[passes.lastIndexOf(at) - 1];
}

export function isAllOrNothing(graph: PlanGraph, group: number | undefined): boolean {
  return group !== undefined && (graph.steps[group] as GroupStep).do.group.rollback !== undefined;
}

/** The step itself, then the groups around it, innermost first. */
export function withEnclosing(graph: PlanGraph, at: number): number[] {
  const chain = [];
  for (let node: number | undefined = at; node !== undefined; node = graph.parent[node]) chain.push(node);
  return chain;
}

/** The step itself, then all that it holds at any depth. */
export function withDescendants(graph: PlanGraph, at: number): number[] {
  const found = [at];
  for (const node of found) for (const child of graph.children.get(node) ?? []) found.push(child);
  return found;
}

/** The fallbacks that hold for a step: its own template's win over its includers', and those over `base`. */
export function fallbacksAt(graph: PlanGraph, at: number, base: Fallbacks): Fallbacks {
  const groups = withEnclosing(graph, at).slice(1).reverse();
  const layers = groups.map((group) => (graph.steps[group] as GroupStep).do.group.fallbacks);
  return Object.assign({}, base, graph.plan.fallbacks, ...layers);
}

/** A step that needs a group needs the group's last steps, and a group's first steps need what the group needs. */
export function flatNeeds(graph: PlanGraph): (at: number) => string[] {
  const known = new Map<number, string[]>();
  const lastSteps = (at: number): string[] => {
    const children = graph.children.get(at);
    if (!children) return [graph.steps[at]!.id];
    if (!known.has(at)) {
      const needed = new Set(children.flatMap((child) => [...graph.needs[child]!, passBefore(graph, child)]));
      known.set(at, children.filter((child) => !needed.has(child)).flatMap(lastSteps));
    }
    return known.get(at)!;
  };
  const needsOf = (at: number): string[] => {
    if (graph.children.size === 0) return graph.needs[at]!.map((need) => graph.steps[need]!.id);
    const earlier = passBefore(graph, at);
    const own = earlier === undefined ? graph.needs[at]! : [earlier];
    const group = graph.parent[at];
    if (own.length === 0 && group !== undefined) return needsOf(group);
    const ids = own.flatMap(lastSteps);
    // A step may name an inclusion and also one of its last steps.
    return own.length > 1 ? [...new Set(ids)] : ids;
  };
  return needsOf;
}

/** The plan without its groups. */
export function flatten(
  graph: PlanGraph,
  order: number[] = [...graph.steps.keys()],
): { step: ActionStep; needs: string[] }[] {
  const needsOf = flatNeeds(graph);
  return order
    .filter((at) => isAction(graph.steps[at]!))
    .map((at) => ({ step: graph.steps[at] as ActionStep, needs: needsOf(at) }));
}

/** All that a step waits for, however indirectly. The search does not go out through the groups in `bounds`. */
export function ancestorsOf(graph: PlanGraph, at: number, bounds: readonly number[] = []): number[] {
  const found = new Set([at]);
  for (const node of found) {
    for (const holder of withEnclosing(graph, node)) {
      if (bounds.includes(holder)) break;
      for (const need of graph.needs[holder]!) found.add(need);
      found.add(passBefore(graph, holder) ?? at);
    }
    if (node !== at) for (const child of graph.children.get(node) ?? []) found.add(child);
  }
  return [...found].slice(1);
}
