/** Changes one value in TOML text, and leaves every other byte as it is. */

import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import type { AST } from "toml-eslint-parser";
import { isTable } from "../formats/is-table.js";

export const keyText = (path: string[]): string =>
  path.map((part) => (/^[\w-]+$/.test(part) ? part : JSON.stringify(part))).join(".");

/** On one line, as the right side of `=`. */
export function valueText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  if (!isTable(value)) return stringify({ v: value }).slice("v = ".length).trimEnd();
  const pairs = Object.entries(value).map(([key, inner]) => `${keyText([key])} = ${valueText(inner)}`);
  return pairs.length === 0 ? "{}" : `{ ${pairs.join(", ")} }`;
}

/** As plain JSON, so that two results compare equal whatever their prototypes. */
const plainly = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

function put(data: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const table = isTable(data) ? data : {};
  return { ...table, [key]: put(Object.hasOwn(table, key) ? table[key] : undefined, rest, value) };
}

interface Holder {
  path: string[];
  pairs: AST.TOMLKeyValue[];
  /** Absent for the top of the file. */
  node?: AST.TOMLTable | AST.TOMLInlineTable;
}

const pathOf = ({ path }: Holder, pair: AST.TOMLKeyValue): string[] => [
  ...path,
  ...pair.key.keys.map((key) => ("name" in key ? key.name : key.value)),
];

function withInner(holder: Holder): Holder[] {
  const inner = holder.pairs.flatMap((pair) =>
    pair.value.type === "TOMLInlineTable"
      ? withInner({ path: pathOf(holder, pair), pairs: pair.value.body, node: pair.value })
      : [],
  );
  return [holder, ...inner];
}

const splice = (text: string, [start, end]: [number, number], added: string): string =>
  text.slice(0, start) + added + text.slice(end);

function inserted(text: string, { pairs, node }: Holder, line: string, eol: string): string {
  const last = pairs.at(-1);
  if (node?.type === "TOMLInlineTable")
    return last
      ? splice(text, [last.range[1], last.range[1]], `, ${line}`)
      : splice(text, node.range, `{ ${line} }`);
  const after = (last ?? node?.key)?.range[1];
  if (after === undefined) {
    // Editors look for a schema directive on the first line.
    const at = /^#:schema.*\r?\n/.exec(text)?.[0].length ?? 0;
    return splice(text, [at, at], line + eol + (text.length > at ? eol : ""));
  }
  const lineEnd = after + text.slice(after).search(/\r?\n|$/);
  return splice(text, [lineEnd, lineEnd], eol + line);
}

/** The edits that might do it, the most natural first. */
function* edits(text: string, program: AST.TOMLProgram, path: string[], value: string): Generator<string> {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const nodes = program.body[0].body;
  const holders = [
    { path: [], pairs: nodes.filter((node) => node.type === "TOMLKeyValue") },
    ...nodes.flatMap((node) =>
      node.type === "TOMLTable" ? { path: node.resolvedKey.map(String), pairs: node.body, node } : [],
    ),
  ]
    .flatMap(withInner)
    .filter(
      (holder) => holder.path.length < path.length && holder.path.every((part, at) => part === path[at]),
    )
    .sort((a, b) => b.path.length - a.path.length);
  for (const holder of holders)
    for (const pair of holder.pairs)
      if (isDeepStrictEqual(pathOf(holder, pair), path)) yield splice(text, pair.value.range, value);
  const into = (holder: Holder): string =>
    inserted(text, holder, `${keyText(path.slice(holder.path.length))} = ${value}`, eol);
  if (holders[0]!.path.length === path.length - 1) yield into(holders[0]!);
  const gap = text === "" ? "" : text.endsWith("\n") ? eol : eol + eol;
  yield `${text}${gap}[${keyText(path.slice(0, -1))}]${eol}${keyText(path.slice(-1))} = ${value}${eol}`;
  yield* holders.map(into);
}

/** `text` is valid TOML. Undefined if no edit sets just that value and keeps every comment. */
export async function withValue(text: string, path: string[], value: unknown): Promise<string | undefined> {
  const { parseTOML } = await import("toml-eslint-parser");
  const read = (source: string) => {
    try {
      return { program: parseTOML(source, { tomlVersion: "1.1" }), data: plainly(parse(source)) };
    } catch {
      return undefined;
    }
  };
  const before = read(text);
  if (!before) return undefined;
  const wanted = plainly(put(before.data, path, value));
  for (const edit of edits(text, before.program, path, valueText(value))) {
    const after = read(edit);
    if (
      after?.program.comments.length === before.program.comments.length &&
      isDeepStrictEqual(after.data, wanted)
    )
      return edit;
  }
  return undefined;
}
