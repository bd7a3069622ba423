import { fill, h, svg } from "../dom";
import type { Graph } from "../types";
import { button, submit } from "../widgets";
import type { Layout } from "./geometry";
import { layOut } from "./layout";
import { neighbour } from "./neighbour";
import { curveOf, edgeShapes, nodeShape, type Shape } from "./shapes";

interface GraphView {
  element: HTMLElement;
  /** Lays out again only if steps or edges changed. */
  show(graph: Graph): void;
  /** Marks a step and scrolls it into view. */
  select(id: string): void;
}

const ZOOM = { least: 0.05, most: 2, step: 1.25, readable: 0.75 };
/** With more than these, edges are faint except for those of the selected step. */
const DENSE_EDGES = 200;

export function graphView(onSelect: (id: string) => void = () => {}): GraphView {
  const canvas = svg("svg", { role: "group", "aria-label": "Steps. The arrow keys move between them." });
  const viewport = h("div", { class: "viewport" }, canvas);
  const finder = h("input", { type: "search", placeholder: "Find a step", "aria-label": "Find a step" });
  const found = h("span", { class: "muted", role: "status" });
  const traced = svg("path", { class: "traced" });
  let shapes = new Map<string, Shape>();
  let steps: Shape[] = [];
  let layout: Layout = layOut({ nodes: [], edges: [] });
  let structure = "";
  let scale = 1;
  let selected: Shape | undefined;

  const idOf = (shape: Shape): string => shape.element.dataset.id!;
  const shapeAt = ({ target }: Event): Shape | undefined =>
    shapes.get((target as Element).closest<SVGElement>(".step")?.dataset.id ?? "");

  function zoom(wanted: number): void {
    const before = scale;
    const [x, y] = [
      viewport.scrollLeft + viewport.clientWidth / 2,
      viewport.scrollTop + viewport.clientHeight / 2,
    ];
    scale = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
    canvas.setAttribute("width", String(Math.floor(layout.width * scale)));
    canvas.setAttribute("height", String(Math.floor(layout.height * scale)));
    viewport.scrollTo(
      (x * scale) / before - viewport.clientWidth / 2,
      (y * scale) / before - viewport.clientHeight / 2,
    );
  }

  /** Scrolls the graph alone: scrollIntoView would move the page too. */
  function reveal({ element }: Shape): void {
    const [shape, frame] = [element.getBoundingClientRect(), viewport.getBoundingClientRect()];
    if (shape.left < frame.left || shape.right > frame.right)
      viewport.scrollLeft += shape.left - frame.left - (frame.width - shape.width) / 2;
    if (shape.top < frame.top || shape.bottom > frame.bottom)
      viewport.scrollTop += shape.top - frame.top - (frame.height - shape.height) / 2;
  }

  /** The graph is one tab stop, which follows the selection. */
  function mark(shape: Shape | undefined): void {
    for (const old of [selected, steps[0]]) old?.element.setAttribute("tabindex", "-1");
    selected?.element.removeAttribute("aria-current");
    selected = shape;
    shape?.element.setAttribute("aria-current", "true");
    (shape ?? steps[0])?.element.setAttribute("tabindex", "0");
    const id = shape && idOf(shape);
    traced.setAttribute(
      "d",
      layout.routes
        .filter(({ from, to }) => from === id || to === id)
        .map(curveOf)
        .join(""),
    );
  }

  function choose(shape: Shape | undefined): void {
    if (!shape) return;
    mark(shape);
    reveal(shape);
    onSelect(idOf(shape));
  }

  function findNext(): void {
    const text = finder.value.trim().toLowerCase();
    const matches = steps.filter(({ element }) =>
      element.getAttribute("aria-label")!.toLowerCase().includes(text),
    );
    const index = (matches.indexOf(selected!) + 1) % matches.length;
    found.textContent = matches.length > 0 ? `${index + 1} of ${matches.length}` : "No such step";
    if (matches.length > 0 && scale < 1) zoom(1);
    choose(matches[index]);
  }

  function draw(graph: Graph): void {
    layout = layOut(graph);
    const hadFocus = canvas.contains(document.activeElement);
    const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
    shapes = new Map([...layout.boxes].map(([id, box]) => [id, nodeShape(nodes.get(id)!, box)]));
    steps = [...shapes.values()]
      .filter(({ isStep }) => isStep)
      .sort((a, b) => a.box.y - b.box.y || a.box.x - b.box.x);
    const groups = [...shapes.values()].filter(({ isStep }) => !isStep);
    canvas.setAttribute("viewBox", `0 0 ${layout.width} ${layout.height}`);
    fill(
      canvas,
      groups.map(({ element }) => element),
      edgeShapes(layout.routes),
      traced,
      steps.map(({ element }) => element),
    );
    canvas.classList.toggle("dense", layout.routes.length > DENSE_EDGES);
    zoom(scale);
    mark(selected && shapes.get(idOf(selected)));
    if (hadFocus) (selected ?? steps[0])?.element.focus({ preventScroll: true });
  }

  // The width is known only once the graph is on the page.
  const firstSight = new ResizeObserver(() => {
    if (viewport.clientWidth === 0) return;
    firstSight.disconnect();

    zoom(Math.max(ZOOM.readable, Math.min(1, viewport.clientWidth / layout.width)));
    viewport.scrollTo(0, 0);
    const first = selected ?? steps[0];
    if (first) reveal(first);
  });
  firstSight.observe(viewport);

  canvas.addEventListener("click", (event) => choose(shapeAt(event)));
  canvas.addEventListener("keydown", (event) => {
    const current = shapeAt(event);
    if (!current || event.altKey || event.metaKey) return;
    const next = event.key === "Enter" || event.key === " " ? current : neighbour(steps, current, event.key);
    if (!next) return;
    event.preventDefault();
    choose(next);
    next.element.focus();
  });

  const toolbar = h(
    "div",
    { class: "line spread" },
    h("form", { class: "line", onsubmit: submit(findNext) }, finder, found),
    h(
      "div",
      { class: "line" },
      h("button", { type: "button", "aria-label": "Zoom out", onclick: () => zoom(scale / ZOOM.step) }, "−"),
      h("button", { type: "button", "aria-label": "Zoom in", onclick: () => zoom(scale * ZOOM.step) }, "+"),
      button("Fit", () =>
        zoom(Math.min(1, viewport.clientWidth / layout.width, viewport.clientHeight / layout.height)),
      ),
    ),
  );

  return {
    element: h("div", { class: "graph stack" }, toolbar, viewport),
    show(graph) {
      const next = JSON.stringify([
        graph.nodes.map(({ id, parent, detail }) => [id, parent, detail]),
        graph.edges,
      ]);
      if (next !== structure) draw(graph);
      structure = next;
      for (const { id, state } of graph.nodes) shapes.get(id)?.showState(state);
    },
    select(id) {
      const shape = shapes.get(id);
      mark(shape);
      if (shape) reveal(shape);
    },
  };
}
