import { svg } from "../dom";
import { lookOf } from "../states";
import type { GraphNode } from "../types";
import type { Box, Route } from "./geometry";
import { detailOf, isGroup, titleOf } from "./layout";

export interface Shape {
  element: SVGGElement;
  box: Box;
  isStep: boolean;
  showState(state: string | undefined): void;
}

export function nodeShape(node: GraphNode, box: Box): Shape {
  const isStep = !isGroup(node);
  const stateText = svg("text", {
    class: "state",
    ...(isStep ? { x: 10, y: 36 } : { x: box.width - 10, y: 20, "text-anchor": "end" }),
  });
  const element = svg(
    "g",
    {
      transform: `translate(${box.x} ${box.y})`,
      "data-id": node.id,
      role: isStep ? "button" : "group",
      tabindex: isStep && -1,
    },
    svg("title", {}, node.id, node.detail && `: ${node.detail}`),
    svg("rect", { width: box.width, height: box.height, rx: 7 }),
    svg("text", { class: "name", x: 10, y: isStep ? 19 : 20 }, titleOf(node)),
    stateText,
    isStep &&
      svg("text", { class: "detail", x: box.width - 10, y: 36, "text-anchor": "end" }, detailOf(node)),
  );
  let shown: string | undefined | null = null;
  function showState(state: string | undefined): void {
    if (state === shown) return;
    shown = state;
    const look = state ? lookOf(state) : { tone: "idle", label: "" };
    element.setAttribute("class", `${isStep ? "step" : "group"} ${look.tone}`);
    element.setAttribute("aria-label", state ? `${node.id}, ${state}` : node.id);
    stateText.textContent = look.label;
  }
  return { element, box, isStep, showState };
}

const ARROW = 6;

export function curveOf({ points }: Route): string {
  return points
    .map(({ x, y }, index) => {
      const previous = points[index - 1];
      if (!previous) return `M${x} ${y}`;
      const end = index === points.length - 1 ? y - ARROW : y;
      const middle = (previous.y + end) / 2;
      return `C${previous.x} ${middle} ${x} ${middle} ${x} ${end}`;
    })
    .join("");
}

/** All edges are two paths, since thousands of elements make scrolling slow. */
export function edgeShapes(routes: Route[]): SVGElement {
  const heads = routes.map(({ points }) => `M${points.at(-1)!.x} ${points.at(-1)!.y}l-4 ${-ARROW}h8z`);
  return svg(
    "g",
    { class: "edges", "aria-hidden": "true" },
    svg("path", { class: "curves", d: routes.map(curveOf).join("") }),
    svg("path", { class: "heads", d: heads.join("") }),
    routes.map(
      ({ label }) =>
        label && svg("text", { x: label.x, y: label.y + 4, "text-anchor": "middle" }, label.text),
    ),
  );
}
