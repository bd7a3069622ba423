/** The loops that version 1's back-jumps make. */
import type { Report } from "../../compiler/diagnostic.js";
import { quote, someOf } from "../../plan/refusal.js";
import type { Jump, Node } from "./jumps.js";
import { lineOf, type Unit } from "./layout.js";
import { closure, dependentsOf, ranksOf } from "./search.js";

export interface Loop extends Unit {
  members: Set<Node>;
  /** Each back-jump, with the steps that it runs again. */
  reruns: Map<Jump, Set<Node>>;
}

/** The id of a step names every loop around it, so the plan grows with the cube of their depth. */
const DEEPEST_LOOPS = 64;

const isOrdinary = (node: Node): boolean => node === node.root;
const namesOf = (nodes: Iterable<Node>): string =>
  someOf([...nodes].sort((a, b) => a.index - b.index).map(({ step }) => step.id));
const isInside = (inner: Set<Node>, outer: Set<Node>): boolean => [...inner].every((node) => outer.has(node));
const headsOf = (loop: Loop): Set<Node> => new Set([...loop.reruns.keys()].flatMap(({ targets }) => targets));
const originsOf = (loop: Loop): Node[] => [...new Set([...loop.reruns.keys()].map(({ origin }) => origin))];

const calledBy = (jumps: Jump[]): Node[] =>
  jumps.flatMap((each) => (each.isBack ? [] : each.targets)).filter((node) => !isOrdinary(node));

/** `starts` and what waits for them, as far as that could come before one of `bounds`. */
type Onward = (starts: Node[], bounds: Iterable<Node>) => Set<Node>;

function onwardAmong(nodes: Node[]): Onward {
  const dependents = dependentsOf(nodes, (node) => node.needs);
  const rankOf = ranksOf(nodes, (node) => node.needs);
  return (starts, bounds) => {
    const limit = [...bounds].reduce((most, node) => Math.max(most, rankOf(node)), 0);
    return closure(starts, (node) => [...dependents.get(node)!].filter((later) => rankOf(later) <= limit));
  };
}

interface Overlap {
  other: Loop;
  /** How many steps the two have in common. */
  shared: number;
}

/** Loops by their steps, since only those that share one need comparing. */
class LoopIndex {
  readonly #holders = new Map<Node, Set<Loop>>();
  readonly #places = new Map<Loop, number>();

  add(loop: Loop): void {
    if (!this.#places.has(loop)) this.#places.set(loop, this.#places.size);
    for (const node of loop.members)
      this.#holders.set(node, (this.#holders.get(node) ?? new Set()).add(loop));
  }

  /** The loops that share steps with this one, in the order in which they were added. */
  overlapsOf({ members }: Loop): Overlap[] {
    const counts = new Map<Loop, Overlap>();
    for (const node of members) {
      for (const other of this.#holders.get(node) ?? []) {
        const known = counts.get(other);
        if (known) known.shared++;
        else counts.set(other, { other, shared: 1 });
      }
    }
    return [...counts.values()].sort((a, b) => this.#places.get(a.other)! - this.#places.get(b.other)!);
  }
}

function loopOf(jump: Jump, ordinary: Map<string, Node>, onward: Onward): Loop {
  const { origin, targets } = jump;
  const listed = origin.step.loop_body?.map((id) => ordinary.get(id)!);
  const starts = [...targets, ...(listed ?? [])];
  const ahead = onward(starts, [origin]);
  const upToOrigin = closure([origin], (node) => [...node.needs].filter((need) => ahead.has(need)));
  const path = [...ahead].filter((node) => upToOrigin.has(node));
  const members = new Set([...starts, ...path]);
  // A list that names a step on the way also calls its other steps in every pass.
  const beside = [...members]
    .flatMap(({ jumps }) => jumps)
    .filter(
      (each) => !each.isBack && each.targets.some((target) => !isOrdinary(target) && members.has(target)),
    );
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
function belongTogether(a: Loop, { other: b, shared }: Overlap): boolean {
  const [aInB, bInA] = [shared === a.members.size, shared === b.members.size];
  if (aInB || bInA) return aInB && bInA;
  const [aHeads, bHeads] = [headsOf(a), headsOf(b)];
  if (aHeads.size === bHeads.size && isInside(aHeads, bHeads)) return true;
  const roots = new Set([...originsOf(a), ...originsOf(b)].map(({ root }) => root));
  return roots.size === 1 && isInside(roots, a.members) && isInside(roots, b.members);
}

function merged(loops: Loop[]): Loop[] {
  const kept: Loop[] = [];
  const known = new LoopIndex();
  for (const loop of loops.toSorted((a, b) => a.members.size - b.members.size)) {
    const partner = known.overlapsOf(loop).find((overlap) => belongTogether(loop, overlap))?.other;
    if (!partner) kept.push(loop);
    else {
      for (const node of loop.members) partner.members.add(node);
      for (const [jump, rerun] of loop.reruns) partner.reruns.set(jump, rerun);
    }
    known.add(partner ?? loop);
  }
  return kept.length < loops.length ? merged(kept) : kept;
}

function checkStructure(loops: Loop[], onward: Onward, report: Report): void {
  const refuse = (jump: Jump, message: string, hint: string): void =>
    report({ path: [...jump.path, "goto"] }, { code: "unsupported-flow", message, hint });
  const smaller = new LoopIndex();
  for (const loop of loops) {
    const { members } = loop;
    const [first] = loop.reruns.keys();
    const crossed = smaller.overlapsOf(loop).find(({ other, shared }) => shared < other.members.size)?.other;
    smaller.add(loop);
    const origins = originsOf(loop);
    const reached = onward(origins, members);
    const trailing = [...members].filter(
      (node) => isOrdinary(node) && [...node.needs].some((need) => reached.has(need)),
    );
    if (crossed || trailing.length > 0)
      refuse(
        first!,
        crossed
          ? `the loop over ${namesOf(members)} overlaps the loop over ${namesOf(crossed.members)}`
          : `the loops that ${namesOf(origins)} close overlap, since ${namesOf(trailing)} would run before all have passed`,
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

/** Only one jump can begin a pass, so of two that a list sets off side by side, one would be lost. */
function checkLists(nodes: Node[], loops: Loop[], report: Report): void {
  const loopFor = new Map(loops.flatMap((loop) => [...loop.reruns.keys()].map((jump) => [jump, loop])));
  for (const list of nodes.flatMap(({ jumps }) => jumps).filter((jump) => calledBy([jump]).length > 1)) {
    const branches = calledBy([list]).map((head) =>
      [...closure([head], (node) => calledBy(node.jumps))]
        .flatMap(({ jumps }) => jumps)
        .filter((jump) => loopFor.get(jump)?.members.has(list.origin)),
    );
    const leaving = branches.flat();
    const ways = new Set(leaving.map(({ goto }) => goto.toSorted().join()));
    if (ways.size > 1 && branches.every((branch) => leaving.some((jump) => !branch.includes(jump))))
      report(
        { path: [...list.path, "goto"] },
        {
          code: "unsupported-flow",
          message: `${namesOf(new Set(leaving.map(({ origin }) => origin)))} run side by side, and jump back to different steps`,
          hint: "let them jump to the same steps, or call one from the other",
        },
      );
  }
}

/** Finds the loops, and puts each node and each loop into the smallest one that holds it. */
export function findLoops(nodes: Node[], labelFor: (wanted: string) => string, report: Report): Loop[] {
  const onward = onwardAmong(nodes);
  const ordinary = new Map(nodes.filter(isOrdinary).map((node) => [node.step.id, node]));
  const jumps = nodes
    .flatMap((node) => node.jumps)
    .filter(({ isBack, on }) => isBack && on !== "max_iterations");
  const loops = merged(jumps.map((jump) => loopOf(jump, ordinary, onward))).sort(
    (a, b) => a.members.size - b.members.size,
  );
  checkStructure(loops, onward, report);
  checkLists(nodes, loops, report);
  // Loops that pass the checks nest, so any one step tells which loop lies around its own.
  for (const loop of loops.toReversed()) {
    const [member] = loop.members;
    loop.loop = member!.loop;
    for (const node of loop.members) node.loop = loop;
  }
  const tooDeep = loops.findLast((loop) => lineOf(loop).length > DEEPEST_LOOPS);
  if (tooDeep) {
    const [jump] = tooDeep.reruns.keys();
    const message = `loops are nested more than ${DEEPEST_LOOPS} levels deep`;
    report(
      { path: [...jump!.path, "goto"] },
      { code: "too-large", message, hint: "let fewer jumps go back past one another" },
    );
  }
  for (const loop of loops) {
    loop.label = labelFor(`${originsOf(loop)[0]!.root.step.id}-loop`);
    // In a loop that two jumps share, each runs again all that follows its targets.
    for (const jump of [...loop.reruns.keys()].filter(({ origin }) => !origin.step.loop_body))
      loop.reruns.set(jump, onward(jump.targets, loop.members));
  }
  return loops;
}
