import type { Edge } from "../types";
import { type Arrange, type Box, GAP } from "./geometry";

/** A wider layer wraps, since a row of a thousand steps cannot be read. */
const ROW_WIDTH = 1800;

/** Each step stands one layer below the last that it needs, near the steps that freed it. */
function layersOf(ids: string[], edges: Edge[]): string[][] {
  const followers = new Map(ids.map((id) => [id, [] as string[]]));
  const unmet = new Map(ids.map((id) => [id, 0]));
  for (const { from, to } of edges) {
    followers.get(from)!.push(to);
    unmet.set(to, unmet.get(to)! + 1);
  }
  const layers: string[][] = [];
  let layer = ids.filter((id) => unmet.get(id) === 0);
  while (layer.length > 0) {
    layers.push(layer);
    const freed: string[] = [];
    for (const follower of layer.flatMap((id) => followers.get(id)!)) {
      unmet.set(follower, unmet.get(follower)! - 1);
      if (unmet.get(follower) === 0) freed.push(follower);
    }
    layer = freed;
  }
  // Two groups can each need a step of the other.
  const circular = ids.filter((id) => unmet.get(id)! > 0);
  return circular.length > 0 ? [...layers, circular] : layers;
}

/** Linear in steps and edges, and without recursion. Edges may cross, and pass behind boxes. */
export const arrangeInLayers: Arrange = (sizes, edges) => {
  const boxes = new Map<string, Box>();
  let [width, bottom] = [0, -GAP.y];
  for (const layer of layersOf([...sizes.keys()], edges)) {
    let [x, y] = [0, bottom + GAP.y];
    for (const id of layer) {
      const size = sizes.get(id)!;
      if (x > 0 && x + size.width > ROW_WIDTH) [x, y] = [0, bottom + GAP.y / 2];
      boxes.set(id, { x, y, ...size });
      width = Math.max(width, x + size.width);
      bottom = Math.max(bottom, y + size.height);
      x += size.width + GAP.x;
    }
  }
  const routes = edges.map(({ from, to, label }) => {
    const [source, target] = [boxes.get(from)!, boxes.get(to)!];
    const start = { x: source.x + source.width / 2, y: source.y + source.height };
    const end = { x: target.x + target.width / 2, y: target.y };
    return {
      from,
      to,
      points: [start, end],
      label: label ? { x: end.x, y: end.y - GAP.y / 2, text: label } : undefined,
    };
  });
  return { boxes, routes, width, height: Math.max(0, bottom) };
};
