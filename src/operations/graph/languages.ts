import { type Box, type Drawing, isGroup } from "./drawing.js";
import { stagesOf } from "./stages.js";

export const captionOf = ({ detail, state }: Box): string => [detail, state].filter(Boolean).join(", ");
/** A group can fail with no step in it failing, as a loop that runs out of passes does. */
export const headingOf = ({ id, state }: Box): string => (state ? `${id}, ${state}` : id);
const oneLine = (text: string): string => text.replace(/\p{Cc}/gu, " ");

/** Boxes inside their groups, a line each. */
function nested(
  drawing: Drawing,
  box: (node: string) => string,
  open: (node: string) => string,
  close: string,
  parent?: string,
): string[] {
  return drawing.children(parent).flatMap((node) => {
    const lines = isGroup(drawing.node(node))
      ? [open(node), ...nested(drawing, box, open, close, node), close]
      : [box(node)];
    return lines.map((line) => `  ${line}`);
  });
}

export function mermaid(drawing: Drawing): string[] {
  const escaped = (text: string): string =>
    oneLine(text).replace(/[^\p{L}\p{N} .,_-]/gu, (char) => `#${char.codePointAt(0)};`);
  const box = (node: string): string =>
    `${node}["${escaped(drawing.node(node).id)}<br>${escaped(captionOf(drawing.node(node)))}"]`;
  const arrows = drawing.edges().map((edge) => {
    const { label } = drawing.edge(edge);
    return `  ${edge.v} ${label ? `-. ${label} .->` : "-->"} ${edge.w}`;
  });
  return [
    "flowchart TD",
    ...nested(drawing, box, (node) => `subgraph ${node}["${escaped(headingOf(drawing.node(node)))}"]`, "end"),
    ...arrows,
  ];
}

export function dot(drawing: Drawing): string[] {
  const escaped = (text: string): string => oneLine(text).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
  const box = (node: string): string =>
    `${node} [label="${escaped(drawing.node(node).id)}\\n${escaped(captionOf(drawing.node(node)))}"];`;
  const open = (node: string): string =>
    `subgraph cluster_${node} { label="${escaped(headingOf(drawing.node(node)))}";`;
  const arrows = drawing.edges().map((edge) => {
    const { label } = drawing.edge(edge);
    return `  ${edge.v} -> ${edge.w}${label ? ` [label="${label}", style=dashed]` : ""};`;
  });
  return [
    "digraph plan {",
    "  node [shape=box, style=rounded];",
    ...nested(drawing, box, open, "}"),
    ...arrows,
    "}",
  ];
}

/** The steps by stage: those of one stage do not need each other. Then the groups that failed. */
export function text(drawing: Drawing): string[] {
  const order = [...stagesOf(drawing)].sort(([, a], [, b]) => a - b);
  const steps = order.map(([node, number], index) => {
    const box = drawing.node(node);
    const needs = drawing.inEdges(node)!.map((edge) => {
      const { label } = drawing.edge(edge);
      return drawing.node(edge.v).id + (label ? ` (${label})` : "");
    });
    const stage = number === order[index - 1]?.[1] ? "" : String(number);
    return oneLine(
      `${stage.padEnd(3)} ${box.id} [${captionOf(box)}]${needs.length > 0 ? ` <- ${needs.join(", ")}` : ""}`,
    );
  });
  const failed = drawing
    .nodes()
    .map((node) => drawing.node(node))
    .filter((box) => isGroup(box) && box.state === "failed");
  return [...steps, ...failed.map((box) => oneLine(`!   ${box.id} [${captionOf(box)}]`))];
}
