import { Graph } from "@dagrejs/graphlib";
import { roleOf } from "../../plan/action.js";
import { flatten, withEnclosing } from "../../plan/graph.js";
import { isAction, isBranch } from "../../plan/plan.js";
import { controlAround, controlText } from "../../plan/written.js";
import type { FoundPlan } from "../plan.js";
import { stepSummaries } from "../step-summary.js";

export interface Box {
  id: string;
  /** Its role or kind. A group has none. */
  detail?: string;
  /** Only when a task is drawn. */
  state?: string;
}

export const isGroup = ({ detail }: Box): boolean => detail === undefined;

/** The innermost is first. */
export function groupsAround(drawing: Drawing, node: string): string[] {
  const groups: string[] = [];
  for (let group = drawing.parent(node); group; group = drawing.parent(group)) groups.push(group);
  return groups;
}

interface Arrow {
  label?: string;
}

/** Nodes are named `n0`, `n1`: a step's id may hold characters that the drawing languages do not allow in names. */
export type Drawing = Graph<unknown, Box, Arrow>;

export function drawingOf(
  { graph, task }: Pick<FoundPlan, "graph" | "task">,
  summaries = task && stepSummaries(task),
): Drawing {
  const drawing: Drawing = new Graph({ compound: true });
  const states = new Map(summaries?.map(({ name, state }) => [name, state]));
  const nodeOf = (id: string): string => `n${graph.position.get(id)}`;
  for (const [at, step] of graph.steps.entries()) {
    // A group with nothing in it yet is drawn as a step.
    const sort = isAction(step)
      ? (roleOf(step) ?? step.do.kind)
      : graph.children.get(at)!.length === 0
        ? "no copies"
        : undefined;
    const detail =
      sort &&
      [sort, step.copyOf ? controlText(graph, at) : controlAround(graph, at)].filter(Boolean).join(", ");
    drawing.setNode(nodeOf(step.id), { id: step.id, detail, state: states.get(step.id) });
    if (step.in !== undefined) drawing.setParent(nodeOf(step.id), nodeOf(step.in));
  }
  for (const { step, needs } of flatten(graph)) {
    // The first steps of an inclusion wait on the inclusion's terms.
    const holder = withEnclosing(graph, graph.position.get(step.id)!)
      .map((at) => graph.steps[at]!)
      .find((node) => node.needs);
    const branch = holder?.needs?.find(isBranch);
    for (const need of needs) {
      const isLabelled =
        branch && withEnclosing(graph, graph.position.get(need)!).includes(graph.position.get(branch.step)!);
      drawing.setEdge(nodeOf(need), nodeOf(step.id), {
        label: isLabelled ? `if ${branch.on}` : holder?.join,
      });
    }
  }
  return drawing;
}
