import { topologicalOrder } from "../../plan/order.js";
import { type Drawing, isGroup } from "./drawing.js";

/** Each step's stage, from 1: one more than the latest of its needs. Groups have none. */
export function stagesOf(drawing: Drawing): Map<string, number> {
  const nodes = drawing.nodes().filter((node) => !isGroup(drawing.node(node)));
  const position = new Map(nodes.map((node, at) => [node, at]));
  const before = nodes.map((node) => drawing.predecessors(node)!.map((need) => position.get(need)!));
  const stages = nodes.map(() => 1);
  for (const at of topologicalOrder(before))
    for (const need of before[at]!) stages[at] = Math.max(stages[at]!, stages[need]! + 1);
  return new Map(nodes.map((node, at) => [node, stages[at]!]));
}
