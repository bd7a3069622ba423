import type { Loop } from "./back-jumps.js";
import { goesBack, type Node } from "./jumps.js";
import { siblingNeeds, type Unit } from "./layout.js";
import { closure, dependentsOf, leadsTo } from "./search.js";

/** A step that routes reach from side by side runs once. Where one caller follows the other, it runs for each. */
export function shareCalls(nodes: Node[], loops: Loop[]): Node[] {
  const needs = siblingNeeds([...nodes, ...loops]);
  const neededBy = (unit: Unit): Set<Unit> => needs.get(unit)!;
  const dependents = dependentsOf([...needs.keys()], neededBy);
  const waitingFor = (unit: Unit): Set<Unit> => dependents.get(unit)!;
  const twins = new Map<Node, Node>();

  const merge = (node: Node, twin: Node): void => {
    twins.set(node, twin);
    twin.entries.push(...node.entries);
    for (const need of node.needs) twin.needs.add(need);
    for (const jump of node.jumps) jump.origin = twin;
    for (const [forth, back] of [
      [neededBy, waitingFor],
      [waitingFor, neededBy],
    ] as const) {
      for (const other of forth(node)) {
        forth(twin).add(other);
        back(other).add(twin).delete(node);
      }
    }
  };

  /** By step and loop, the nodes that stay. They follow one another, and `last` follows all. */
  const rows = new Map<string, { kept: Node[]; last: Node }>();
  for (const node of nodes.filter((each) => each !== each.root && !goesBack(each))) {
    const key = `${node.step.index} ${node.loop?.label}`;
    const row = rows.get(key) ?? { kept: [], last: node };
    rows.set(key, row);
    if (leadsTo<Unit>(node, row.last, neededBy)) {
      row.last = node;
      row.kept.push(node);
      continue;
    }
    const [earlier, later] = [closure<Unit>([node], neededBy), closure<Unit>([node], waitingFor)];
    const twin = row.kept.find((other) => !earlier.has(other) && !later.has(other));
    if (twin) merge(node, twin);
    else row.kept.push(node);
  }
  const kept = nodes.filter((node) => !twins.has(node));
  for (const node of kept) node.needs = new Set([...node.needs].map((need) => twins.get(need) ?? need));
  return kept;
}
