/** The loops that version 1's back-jumps make. */
import type { Report } from "../../compiler/diagnostic.js";
import { quote, someOf } from "../../plan/refusal.js";
import { closure } from "./dependencies.js";
import type { Jump, Node } from "./jumps.js";
import type { Unit } from "./layout.js";

export interface Loop extends Unit {
  members: Set<Node>;
  /** Each back-jump, with the steps that it runs again. */
  reruns: Map<Jump, Set<Node>>;
}

const isOrdinary = (node: Node): boolean => node === node.root;
const namesOf = (nodes: Iterable<Node>): string =>
  someOf([...nodes].sort((a, b) => a.index - b.index).map(({ step }) => step.id));
const isInside = (inner: Set<Node>, outer: Set<Node>): boolean => [...inner].every((node) => outer.has(node));
const headsOf = (loop: Loop): Set<Node> => new Set([...loop.reruns.keys()].flatMap(({ targets }) => targets));
const originsOf = (loop: Loop): Node[] => [...new Set([...loop.reruns.keys()].map(({ origin }) => origin))];

function loopOf(jump: Jump, nodes: Node[], later: Map<Node, Node[]>): Loop {
  const { origin, targets } = jump;
  const listed =
    origin.step.loop_body &&
    nodes.filter((node) => isOrdinary(node) && origin.step.loop_body!.includes(node.step.id));
  const starts = [...targets, ...(listed ?? [])];
  const upToOrigin = closure([origin], (node) => node.needs);
  const path = [...closure(starts, (node) => later.get(node)!)].filter((node) => upToOrigin.has(node));
  const members = new Set([...starts, ...path]);
  // A list that names a step on the way also calls its other steps in every pass.
  const beside = [...members]
    .flatMap(({ jumps }) => jumps)
    .filter(
      (each) => !each.isBack && each.targets.some((target) => !isOrdinary(target) && members.has(target)),
    );
  const calledBy = (jumps: Jump[]): Node[] =>
    jumps.flatMap((each) => (each.isBack ? [] : each.targets)).filter((node) => !isOrdinary(node));
  for (const node of closure(
    calledBy(beside).filter((node) => !members.has(node)),
    (each) => calledBy(each.jumps),
  ))
    members.add(node);
  const rerun = listed ? new Set([...starts, origin.root]) : new Set(members);
  return {
    label: "",
    index: Math.min(...targets.map(({ index }) => index)),
    needs: new Set(),
    members,
    reruns: new Map([[jump, rerun]]),
  };
}

/** One loop can serve two jumps that are alternatives of one step, or that go to the same steps from side by side. */
function belongTogether(a: Loop, b: Loop): boolean {
  const [aInB, bInA] = [isInside(a.members, b.members), isInside(b.members, a.members)];
  if (aInB || bInA) return aInB && bInA;
  const [aHeads, bHeads] = [headsOf(a), headsOf(b)];
  if (aHeads.size === bHeads.size && isInside(aHeads, bHeads)) return true;
  const roots = new Set([...originsOf(a), ...originsOf(b)].map(({ root }) => root));
  return roots.size === 1 && isInside(roots, a.members) && isInside(roots, b.members);
}

function merged(loops: Loop[]): Loop[] {
  const kept: Loop[] = [];
  for (const loop of loops.toSorted((a, b) => a.members.size - b.members.size)) {
    const partner = kept.find((other) => belongTogether(other, loop));
    if (!partner) kept.push(loop);
    else {
      for (const node of loop.members) partner.members.add(node);
      for (const [jump, rerun] of loop.reruns) partner.reruns.set(jump, rerun);
    }
  }
  return kept.length < loops.length ? merged(kept) : kept;
}

function checkStructure(loops: Loop[], later: Map<Node, Node[]>, report: Report): void {
  const refuse = (jump: Jump, message: string, hint: string): void =>
    report({ path: [...jump.path, "goto"] }, { code: "unsupported-flow", message, hint });
  for (const [index, loop] of loops.entries()) {
    const { members } = loop;
    const [first] = loop.reruns.keys();
    const crossed = loops
      .slice(0, index)
      .find(
        (other) => !isInside(other.members, members) && [...other.members].some((node) => members.has(node)),
      );
    const trailing = [
      ...closure(
        originsOf(loop).flatMap((origin) => later.get(origin)!),
        (node) => later.get(node)!,
      ),
    ].filter((node) => isOrdinary(node) && members.has(node));
    if (crossed || trailing.length > 0)
      refuse(
        first!,
        crossed
          ? `the loop over ${namesOf(members)} overlaps the loop over ${namesOf(crossed.members)}`
          : `the loops that ${namesOf(originsOf(loop))} close overlap, since ${namesOf(trailing)} would run before all have passed`,
        "let one jump go back far enough that its loop holds all of the other",
      );
    const heads = headsOf(loop);
    for (const jump of [...members].filter((node) => !heads.has(node)).flatMap(({ entries }) => entries)) {
      if (members.has(jump.origin)) continue;
      const message = `${quote(jump.origin.step.id)} jumps to ${jump.goto.join(", ")}, into the middle of the loop over ${namesOf(members)}`;
      refuse(jump, message, `jump to ${namesOf(heads)}, where it starts`);
    }
  }
}

/** Finds the loops, and puts each node and each loop into the smallest one that holds it. */
export function findLoops(nodes: Node[], labelFor: (wanted: string) => string, report: Report): Loop[] {
  const later = new Map(nodes.map((node): [Node, Node[]] => [node, []]));
  for (const node of nodes) for (const need of node.needs) later.get(need)!.push(node);
  const jumps = nodes
    .flatMap((node) => node.jumps)
    .filter(({ isBack, on }) => isBack && on !== "max_iterations");
  const loops = merged(jumps.map((jump) => loopOf(jump, nodes, later))).sort(
    (a, b) => a.members.size - b.members.size,
  );
  checkStructure(loops, later, report);
  for (const [index, loop] of loops.entries()) {
    loop.label = labelFor(`${originsOf(loop)[0]!.root.step.id}-loop`);
    loop.loop = loops.slice(index + 1).find((outer) => isInside(loop.members, outer.members));
    for (const node of loop.members) node.loop ??= loop;
    // In a loop that two jumps share, each runs again all that follows its targets.
    for (const jump of [...loop.reruns.keys()].filter(({ origin }) => !origin.step.loop_body))
      loop.reruns.set(
        jump,
        closure(jump.targets, (node) => later.get(node)!),
      );
  }
  return loops;
}
