/** Version 1's routes: which steps they call, and which of them go back. */

import { MOST_STEPS } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import type { Context } from "./action.js";
import { circleOf } from "./dependencies.js";
import type { Unit } from "./layout.js";
import { isRouted, pathOf, type StepSpec } from "./pipeline.js";
import type { Route } from "./routes.js";
import { inOrder, leadsTo, nearest } from "./search.js";

const DEEPEST_CHAIN = 1000;

export interface Jump extends Route {
  origin: Node;
  targets: Node[];
  isBack: boolean;
}

/** An ordinary step, or a `trigger: route` step as the routes of one ordinary step reach it. */
export interface Node extends Unit {
  step: StepSpec;
  /** The ordinary step from which routes lead to it. That step is its own root. */
  root: Node;
  needs: Set<Node>;
  jumps: Jump[];
  /** The forward jumps to it. */
  entries: Jump[];
}

export const goesBack = ({ jumps }: Node): boolean => jumps.some(({ isBack }) => isBack);

/** Builds the nodes. Undefined if the steps' own dependencies go in a circle. */
export function nodesOf(
  context: Context,
  needs: Map<StepSpec, StepSpec[]>,
  routes: Map<StepSpec, Route[]>,
  labelFor: (wanted: string) => string,
): Node[] | undefined {
  const { pipeline, dependencies, report } = context;
  const order = inOrder(
    pipeline.steps.filter((step) => !isRouted(step)),
    (step) => needs.get(step)!,
    (cycle) =>
      report(
        { path: pathOf(cycle[0]!, "id") },
        {
          code: "cycle",
          message: `steps wait for each other in a circle: ${circleOf(cycle.map(({ id }) => id))}`,
          hint: "remove one after, resume or inject; to repeat work, use a route",
        },
      ),
  );
  if (!order) return undefined;

  const nodes: Node[] = [];
  const isUsed = new Set<StepSpec>();
  const nodeFor = (step: StepSpec, root?: Node): Node => {
    const label = isUsed.has(step) ? labelFor(step.id) : step.id;
    const node = {
      label,
      index: step.index,
      step,
      needs: new Set(),
      jumps: [],
      entries: [],
    } as unknown as Node;
    node.root = root ?? node;
    isUsed.add(step);
    nodes.push(node);
    return node;
  };
  const roots = new Map(order.map((step) => [step, nodeFor(step)]));
  /** Between ordinary steps, with the order that jumps add. */
  const before = new Map(
    [...roots].map(([step, node]) => [node, new Set(needs.get(step)!.map((need) => roots.get(need)!))]),
  );
  const called = new Map([...roots.values()].map((root) => [root, new Map<StepSpec, Node>()]));
  const neededBy = (root: Node): Set<Node> => before.get(root)!;
  const waitsFor = (later: Node, earlier: Node): boolean => leadsTo(later, earlier, neededBy);
  /** The routed steps that `success` routes have led to from the ordinary steps followed so far. */
  const afterSuccess = new Set<StepSpec>();
  const followsSuccess = (node: Node): boolean =>
    node.entries.some(
      ({ on, origin }) => on === "success" && (origin === origin.root || followsSuccess(origin)),
    );

  /** The node of a step that has run by the time of the jump. */
  const behind = (step: StepSpec, chain: Node[]): Node | undefined => {
    const root = chain[0]!;
    const ordinary = roots.get(step);
    if (ordinary)
      return waitsFor(root, ordinary) || (ordinary.index < root.index && !waitsFor(ordinary, root))
        ? ordinary
        : undefined;
    const own = chain.find((node) => node.step === step);
    if (own || !afterSuccess.has(step)) return own;
    const caller = nearest(root, neededBy, (node) => {
      const earlier = called.get(node)!.get(step);
      return node !== root && earlier !== undefined && followsSuccess(earlier);
    });
    return caller && called.get(caller)!.get(step);
  };

  const jumpBack = (jump: Jump, steps: StepSpec[], chain: Node[]): void => {
    const { origin, path } = jump;
    for (const step of steps) {
      const target = behind(step, chain) ?? roots.get(step);
      if (target && (waitsFor(origin.root, target.root) || !waitsFor(target.root, origin.root))) {
        jump.targets.push(target);
        if (target.root !== origin.root) before.get(origin.root)!.add(target.root);
      } else {
        const message = `${quote(origin.step.id)} jumps back, and in the same list on to ${quote(step.id)}`;
        report(
          { path: [...path, "goto"] },
          {
            code: "unsupported-flow",
            message,
            hint: `go to ${quote(step.id)} first, and jump back from there`,
          },
        );
      }
    }
  };

  const follow = (chain: Node[]): void => {
    const [root, origin] = [chain[0]!, chain.at(-1)!];
    for (const route of routes.get(origin.step)!) {
      const steps = route.goto.flatMap((id) => dependencies.byId.get(id) ?? []);
      const jump: Jump = { ...route, origin, targets: [], isBack: steps.some((step) => behind(step, chain)) };
      origin.jumps.push(jump);
      if (jump.isBack) jumpBack(jump, steps, chain);
      for (const step of jump.isBack ? [] : steps) {
        const known = roots.get(step) ?? called.get(root)!.get(step);
        const target = known ?? nodeFor(step, root);
        jump.targets.push(target);
        target.entries.push(jump);
        if (roots.has(step)) before.get(target)!.add(root);
        else target.needs.add(origin);
        if (known) continue;
        called.get(root)!.set(step, target);
        if (chain.length < DEEPEST_CHAIN && nodes.length <= MOST_STEPS) follow([...chain, target]);
        else
          report(
            { path: route.path },
            {
              code: "too-large",
              message: `routes lead through more than ${DEEPEST_CHAIN} steps in a row, or ${MOST_STEPS} in all`,
              hint: "order the steps with after",
            },
          );
      }
    }
  };
  for (const root of roots.values()) {
    follow([root]);
    for (const node of called.get(root)!.values()) if (followsSuccess(node)) afterSuccess.add(node.step);
  }

  // Hydra runs in layers, so a routed step can count on the steps of earlier layers, and on no others.
  const layers = new Map<StepSpec, number>();
  for (const step of order)
    layers.set(
      step,
      needs.get(step)!.reduce((layer, need) => Math.max(layer, layers.get(need)! + 1), 0),
    );
  const withChain = (root: Node): Node[] => [root, ...called.get(root)!.values()];
  for (const node of nodes) {
    const isEarlier = (need: Node): boolean =>
      layers.get(need.step)! < layers.get(node.root.step)! && !waitsFor(need, node.root);
    const waited =
      before.get(node) ??
      needs
        .get(node.step)!
        .map((need) => roots.get(need)!)
        .filter(isEarlier);
    for (const need of [...waited].flatMap(withChain)) node.needs.add(need);
  }
  return nodes;
}
