import { graphlib, layout } from "@dagrejs/dagre";
import { type Arrange, type Box, GAP, LETTER_WIDTH } from "./geometry";

export const arrangeWithDagre: Arrange = (sizes, edges) => {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "TB", nodesep: GAP.x, ranksep: GAP.y });
  // Dagre keeps nodes in plain objects, where a step named "constructor" would be at home already.
  const keys = new Map([...sizes.keys()].map((id, index) => [id, `n${index}`]));
  for (const [id, size] of sizes) graph.setNode(keys.get(id)!, { ...size });
  for (const { from, to, label } of edges)
    graph.setEdge(
      keys.get(from)!,
      keys.get(to)!,
      label ? { width: label.length * LETTER_WIDTH, height: 14, labelpos: "c" } : {},
    );
  layout(graph);

  const boxes = new Map<string, Box>();
  for (const [id, size] of sizes) {
    const { x, y } = graph.node(keys.get(id)!);
    boxes.set(id, { x: x - size.width / 2, y: y - size.height / 2, ...size });
  }
  const routes = edges.map(({ from, to, label }) => {
    const { points, x, y } = graph.edge(keys.get(from)!, keys.get(to)!);
    const [source, target] = [boxes.get(from)!, boxes.get(to)!];
    return {
      from,
      to,
      points: [
        { x: source.x + source.width / 2, y: source.y + source.height },
        ...points.slice(1, -1),
        { x: target.x + target.width / 2, y: target.y },
      ].filter((_, index, all) => label || all.length > 3 || index !== 1),
      label: label ? { x, y, text: label } : undefined,
    };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { boxes, routes, width, height };
};
