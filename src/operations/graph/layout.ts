import type { EdgeLabel, GraphLabel, NodeLabel, Point } from "@dagrejs/dagre";
import { Refusal } from "../../plan/refusal.js";
import { type Drawing, groupsAround, isGroup } from "./drawing.js";
import { stagesOf } from "./stages.js";

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are its centre. */
export type Placed = Point & Size;

export interface Layout extends Size {
  boxes: Map<string, Placed>;
  arrows: { points: Point[]; label?: string; at: Point }[];
}

/** Layout time grows faster than `bulkOf`, and is a few seconds here. */
const LARGEST_BULK = 6000;

/** What dagre has to order: each step, and each arrow and each side of a group once for every stage it crosses. */
function bulkOf(drawing: Drawing): number {
  const stages = stagesOf(drawing);
  let bulk = stages.size;
  for (const { v, w } of drawing.edges()) bulk += stages.get(w)! - stages.get(v)!;
  const spans = new Map<string, [first: number, last: number]>();
  for (const [node, stage] of stages) {
    for (const group of groupsAround(drawing, node)) {
      const [first, last] = spans.get(group) ?? [stage, stage];
      spans.set(group, [Math.min(first, stage), Math.max(last, stage)]);
    }
  }
  for (const [first, last] of spans.values()) bulk += 2 * (last - first + 1);
  // Each level of nesting puts two more ranks between all stages.
  const depthOf = (parent?: string): number =>
    drawing
      .children(parent)
      .reduce((most, node) => (spans.has(node) ? Math.max(most, 1 + depthOf(node)) : most), 0);
  return bulk * (1 + depthOf() / 4);
}

const tooLarge = (drawing: Drawing): Refusal =>
  new Refusal(
    `the plan is too large to lay out as SVG (${drawing.nodeCount()} boxes, ${drawing.edgeCount()} arrows)`,
    "draw one of its included templates, or use --format dot with Graphviz, or --format text",
  );

/** Whether most boxes of one row stand to the left of the one written before them. */
function runsBackwards(boxes: Placed[]): boolean {
  const lastInRow = new Map<number, number>();
  let forwards = 0;
  for (const { x, y } of boxes) {
    forwards += Math.sign(x - (lastInRow.get(y) ?? x));
    lastInRow.set(y, x);
  }
  return forwards < 0;
}

export async function layOut(
  drawing: Drawing,
  sizeOfBox: (node: string) => Size,
  sizeOfLabel: (label: string) => Size,
): Promise<Layout> {
  if (bulkOf(drawing) > LARGEST_BULK) throw tooLarge(drawing);
  const { Graph, layout } = await import("@dagrejs/dagre");
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ compound: true });
  graph.setGraph({ nodesep: 30, ranksep: 44, marginx: 16, marginy: 16 });
  for (const node of drawing.nodes()) graph.setNode(node, sizeOfBox(node));
  for (const node of drawing.nodes()) {
    const parent = drawing.parent(node);
    if (parent) graph.setParent(node, parent);
  }
  for (const edge of drawing.edges()) {
    const { label } = drawing.edge(edge);
    graph.setEdge(edge.v, edge.w, label ? { ...sizeOfLabel(label), labelpos: "c" } : {});
  }
  try {
    layout(graph);
  } catch (error) {
    // dagre recurses along chains, and a long one overflows the stack.
    throw error instanceof RangeError ? tooLarge(drawing) : error;
  }
  const { width = 0, height = 0 } = graph.graph();
  const placed = (node: string): Placed => graph.node(node) as Placed;
  // To dagre a layout is as good as its mirror image.
  const isMirrored = runsBackwards(
    drawing
      .nodes()
      .filter((node) => !isGroup(drawing.node(node)))
      .map(placed),
  );
  const turned = <P extends Point>(point: P): P => (isMirrored ? { ...point, x: width - point.x } : point);
  return {
    width,
    height,
    boxes: new Map(drawing.nodes().map((node) => [node, turned(placed(node))])),
    arrows: drawing.edges().map((edge) => {
      const { points = [], x = 0, y = 0 } = graph.edge(edge.v, edge.w);
      return { points: points.map(turned), label: drawing.edge(edge).label, at: turned({ x, y }) };
    }),
  };
}
