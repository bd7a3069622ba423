import type { Shape } from "./shapes";

const DIRECTIONS = new Map([
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
]);

/** The step to which a key moves from `current`, if any. */
export function neighbour(steps: Shape[], current: Shape, key: string): Shape | undefined {
  if (key === "Home") return steps[0];
  if (key === "End") return steps.at(-1);
  const direction = DIRECTIONS.get(key);
  if (!direction) return undefined;
  let [nearest, least] = [current, Number.POSITIVE_INFINITY];
  for (const step of steps) {
    const x = step.box.x + step.box.width / 2 - (current.box.x + current.box.width / 2);
    const y = step.box.y - current.box.y;
    const ahead = x * direction.x + y * direction.y;
    // Rows come first on both axes: down reaches the very next row, and right stays in this one.
    const distance = Math.abs(x) + Math.abs(y) * 1000;
    if (ahead > 1 && distance < least) [nearest, least] = [step, distance];
  }
  return nearest;
}
