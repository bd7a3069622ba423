import { type Box, type Drawing, groupsAround, isGroup } from "./drawing.js";
import { captionOf, headingOf } from "./languages.js";
import { type Layout, layOut, type Placed, type Size } from "./layout.js";

/** The font is monospaced, so that text can be measured without it. */
const FONT = 'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13"';
const COLUMN = 8;
const WIDEST_TEXT = 48;
const [INK, FAINT] = ["#1f2328", "#59636e"];

type Paint = [fill: string, stroke: string];
const PLAIN: Paint = ["#ffffff", FAINT];
const STOPPED: Paint = ["#fff8c5", "#9a6700"];
const PAINTS: Record<string, Paint> = {
  succeeded: ["#dafbe1", "#1a7f37"],
  failed: ["#ffebe9", "#cf222e"],
  running: ["#ddf4ff", "#0969da"],
  skipped: ["#eaeef2", "#afb8c1"],
  interrupted: STOPPED,
  cancelled: STOPPED,
  compensated: STOPPED,
  waiting: STOPPED,
};

/** XML has no way at all to write most control characters. */
const escaped = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ").replace(/[<>&"']/g, (char) => `&#${char.charCodeAt(0)};`);

const columnsOf = (text: string): number =>
  [...text].reduce((sum, char) => sum + (char < "\u1100" ? 1 : 2), 0);

/** Keeps the end, which is what tells nested steps apart, and where a caption has the state. */
function cut(text: string, columns = WIDEST_TEXT): string {
  if (columnsOf(text) <= columns) return text;
  const kept = [...text].slice(-columns);
  while (kept.length > 0 && columnsOf(kept.join("")) > columns - 2) kept.shift();
  return `…${kept.join("")}`;
}

const round = (value: number): number => Math.round(value * 10) / 10;

/** A group is as wide as what it holds, so its steps make room for its heading. */
function sizeOf(drawing: Drawing, node: string): Size {
  const box = drawing.node(node);
  const headings = groupsAround(drawing, node).map((group) => headingOf(drawing.node(group)));
  const texts = [box.id, captionOf(box), ...headings];
  return { width: Math.max(...texts.map((text) => columnsOf(cut(text))), 8) * COLUMN + 24, height: 48 };
}

const labelSize = (label: string): Size => ({ width: label.length * COLUMN + 8, height: 18 });

const rect = ({ x, y, width, height }: Placed, look: string): string =>
  `<rect x="${round(x - width / 2)}" y="${round(y - height / 2)}" width="${round(width)}" height="${round(height)}" rx="6" ${look}/>`;

const text = (x: number, y: number, content: string, look: string): string =>
  `<text x="${round(x)}" y="${round(y)}" ${look}>${escaped(content)}</text>`;

function step(box: Box, at: Placed): string {
  const [fill, stroke] = PAINTS[box.state ?? ""] ?? PLAIN;
  return [
    `<g class="step"><title>${escaped(box.id)}</title>`,
    rect(at, `fill="${fill}" stroke="${stroke}" stroke-width="1.5"`),
    text(at.x, at.y - 4, cut(box.id), `fill="${INK}" font-weight="bold"`),
    text(at.x, at.y + 14, cut(captionOf(box)), `fill="${FAINT}"`),
    "</g>",
  ].join("");
}

function group(box: Box, at: Placed): string {
  // The boxes around it give the rest of its name.
  const name = cut(headingOf(box), Math.floor((at.width - 16) / COLUMN));
  const stroke = PAINTS[box.state ?? ""]?.[1] ?? "#afb8c1";
  return [
    `<g class="group"><title>${escaped(box.id)}</title>`,
    rect(at, `fill="${FAINT}" fill-opacity="0.06" stroke="${stroke}"`),
    text(at.x - at.width / 2 + 8, at.y - at.height / 2 + 15, name, `fill="${FAINT}" text-anchor="start"`),
    "</g>",
  ].join("");
}

function arrow({ points, label, at }: Layout["arrows"][number]): string {
  const path = points.map(({ x, y }) => `${round(x)},${round(y)}`).join(" ");
  const line = `<polyline points="${path}" fill="none" stroke="${FAINT}" stroke-linejoin="round" marker-end="url(#head)"`;
  if (!label) return `${line}/>`;
  const backing = rect({ ...at, ...labelSize(label) }, 'fill="#ffffff"');
  return `${line} stroke-dasharray="5 3"/>${backing}${text(at.x, at.y + 4, label, `fill="${INK}"`)}`;
}

/** One file with no script, style sheet or link. */
export async function svg(drawing: Drawing): Promise<string[]> {
  const { boxes, arrows, ...size } = await layOut(drawing, (node) => sizeOf(drawing, node), labelSize);
  const [width, height] = [Math.ceil(size.width), Math.ceil(size.height)];
  const drawn = (groups: boolean, draw: typeof step): string[] =>
    [...boxes]
      .filter(([node]) => isGroup(drawing.node(node)) === groups)
      .map(([node, at]) => draw(drawing.node(node), at));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${FONT} text-anchor="middle">`,
    `<defs><marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z" fill="${FAINT}"/></marker></defs>`,
    `<rect width="${width}" height="${height}" fill="#ffffff"/>`,
    ...drawn(true, group),
    ...arrows.map(arrow),
    ...drawn(false, step),
    "</svg>",
  ];
}
