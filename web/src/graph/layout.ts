import { clip } from "../format";
import type { Edge, Graph, GraphNode } from "../types";
import { arrangeWithDagre } from "./dagre";
import { type Layout, LETTER_WIDTH, type Point, type Size } from "./geometry";
import { arrangeInLayers } from "./layers";

/** Beyond these dagre takes seconds, and can overflow the stack. */
const DAGRE_LIMIT = { nodes: 120, edges: 200 };
const PADDING = 14;
const GROUP_TITLE = 32;
const STEP_HEIGHT = 46;

export const isGroup = (node: GraphNode): boolean => node.detail === undefined;

/** Inside its group's box a step goes without the group's name. */
export function titleOf({ id, parent }: GraphNode): string {
  const own = parent && id.startsWith(parent) ? id.slice(parent.length).replace(/^[./]/, "") : id;
  return clip(own || id, 36);
}

export const detailOf = (node: GraphNode): string => clip(node.detail ?? "", 16);

/** Leaves room for the longest state, so that a change of state moves nothing. */
function labelWidth(node: GraphNode): number {
  const state = "! interrupted".length + 1;
  const letters = isGroup(node)
    ? titleOf(node).length + state
    : Math.max(titleOf(node).length, detailOf(node).length + state);
  return Math.ceil(letters * LETTER_WIDTH) + PADDING;
}

/** Moves each edge up to the two boxes that share a group, and lists it under that group. */
function edgesByGroup({ nodes, edges }: Graph): Map<string | undefined, Map<string, Edge>> {
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent]));
  const pathTo = (id: string | undefined): string[] =>
    id === undefined ? [] : [...pathTo(parents.get(id)), id];
  const groups = new Map<string | undefined, Map<string, Edge>>();
  for (const edge of edges) {
    if (!parents.has(edge.from) || !parents.has(edge.to)) continue;
    const [source, target] = [pathTo(edge.from), pathTo(edge.to)];
    const depth = source.findIndex((id, index) => id !== target[index]);
    const [group, from, to] = [source[depth - 1], source[depth], target[depth]];
    if (from === undefined || to === undefined) continue;
    const siblings = groups.get(group) ?? new Map<string, Edge>();
    const key = JSON.stringify([from, to]);
    siblings.set(key, { from, to, label: edge.label ? clip(edge.label, 28) : siblings.get(key)?.label });
    groups.set(group, siblings);
  }
  return groups;
}

/** Lays out the inside of each group first, then treats the group as one box. */
export function layOut(graph: Graph): Layout {
  const isSmall = graph.nodes.length <= DAGRE_LIMIT.nodes && graph.edges.length <= DAGRE_LIMIT.edges;
  const edges = edgesByGroup(graph);
  const members = new Map<string | undefined, GraphNode[]>();
  for (const node of graph.nodes) {
    if (!members.has(node.parent)) members.set(node.parent, []);
    members.get(node.parent)!.push(node);
  }

  const insides = new Map<string | undefined, Layout>();
  function measure(group?: string): Layout {
    const sizes = new Map((members.get(group) ?? []).map((node) => [node.id, sizeOf(node)]));
    const arrange = isSmall && edges.has(group) ? arrangeWithDagre : arrangeInLayers;
    const inside = arrange(sizes, [...(edges.get(group)?.values() ?? [])]);
    insides.set(group, inside);
    return inside;
  }
  function sizeOf(node: GraphNode): Size {
    if (!members.has(node.id)) return { width: labelWidth(node), height: STEP_HEIGHT };
    const { width, height } = measure(node.id);
    return { width: Math.max(width + 2 * PADDING, labelWidth(node)), height: height + GROUP_TITLE + PADDING };
  }

  const { width, height } = measure();
  const whole: Layout = {
    width: width + 2 * PADDING,
    height: height + 2 * PADDING,
    boxes: new Map(),
    routes: [],
  };
  function place(inside: Layout, origin: Point): void {
    const moved = <P extends Point>(point: P): P => ({
      ...point,
      x: point.x + origin.x,
      y: point.y + origin.y,
    });
    for (const { points, label, ...ends } of inside.routes)
      whole.routes.push({ ...ends, points: points.map(moved), label: label && moved(label) });
    for (const [id, relative] of inside.boxes) {
      const box = moved(relative);
      whole.boxes.set(id, box);
      const nested = insides.get(id);
      if (nested) place(nested, { x: box.x + (box.width - nested.width) / 2, y: box.y + GROUP_TITLE });
    }
  }
  place(insides.get(undefined)!, { x: PADDING, y: PADDING });
  return whole;
}
