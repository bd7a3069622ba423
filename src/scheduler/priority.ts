import type { PlanGraph } from "../plan/graph.js";
import { topologicalOrder } from "../plan/order.js";

/** For each step, the number of actions on the longest chain that starts with it. */
export function chainLengths(graph: PlanGraph): number[] {
  const count = graph.steps.length;
  // A group is two nodes: its position stands for its start, and an added one for its end.
  const ends = new Map([...graph.children.keys()].map((group, index) => [group, count + index]));
  const endOf = (at: number): number => ends.get(at) ?? at;
  const before = graph.needs.map((needs, at) => {
    const group = graph.parent[at];
    return group === undefined ? needs.map(endOf) : [group, ...needs.map(endOf)];
  });
  for (const children of graph.children.values()) before.push(children.map(endOf));

  const lengths = before.map(() => 0);
  for (const node of topologicalOrder(before).reverse()) {
    if (node < count && !ends.has(node)) lengths[node]!++;
    for (const earlier of before[node]!) lengths[earlier] = Math.max(lengths[earlier]!, lengths[node]!);
  }
  return lengths.slice(0, count);
}
