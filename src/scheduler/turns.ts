import { repetitionOf } from "../plan/copies.js";
import type { PlanGraph } from "../plan/graph.js";
import { undoneBy } from "../plan/undo.js";
import type { TaskState } from "./state.js";

/**
 * Among steps that a resume opens at once, the pairs in which the second waits for the first:
 * passes, items beyond their concurrency, undos, and an undone step after the last undo.
 */
export function turnsAmong(graph: PlanGraph, state: TaskState, open: readonly number[]): [number, number][] {
  const undos = state.undoable ? open.filter((at) => undoneBy(graph.steps[at]!.id) !== undefined) : [];
  const orderOf = (undo: number): number =>
    state.steps[graph.position.get(undoneBy(graph.steps[undo]!.id)!)!]!.order!;
  undos.sort((a, b) => orderOf(b) - orderOf(a));
  const turns = undos.slice(1).map((at, index): [number, number] => [undos[index]!, at]);
  const copies = new Map<number, number[]>();
  for (const at of open) {
    if (state.steps[at]!.undone && undos.length > 0) turns.push([undos.at(-1)!, at]);
    const group = graph.parent[at];
    const repetition = group === undefined ? undefined : repetitionOf(graph.steps[group]!);
    if (!repetition) continue;
    if (!copies.has(group!)) copies.set(group!, []);
    const earlier = copies.get(group!)!;
    const atOnce = repetition.each ? (repetition.each.concurrency ?? Infinity) : 1;
    if (earlier.length >= atOnce) turns.push([earlier.at(-atOnce)!, at]);
    earlier.push(at);
  }
  return turns;
}
