import type { AST, parseTOML } from "toml-eslint-parser";
import type { Site } from "../../compiler/diagnostic.js";
import type { Range } from "../text-file.js";

/** The parser takes hundreds of times a text's size in memory, so a longer file is parsed a step at a time. */
const LONGEST_PARSED = 2 ** 20;

type RangeOf = (site: Site) => Range;

interface Entry {
  key: Range;
  value: Range;
  below?: Map<string | number, Entry>;
}

function entryAt(outer: Entry, part: string | number, range: Range): Entry {
  outer.below ??= new Map();
  if (!outer.below.has(part)) outer.below.set(part, { key: range, value: range });
  return outer.below.get(part)!;
}

function addValue(entry: Entry, node: AST.TOMLContentNode): void {
  entry.value = node.range;
  if (node.type === "TOMLInlineTable") for (const pair of node.body) addPair(entry, pair);
  if (node.type !== "TOMLArray") return;
  node.elements.forEach((element, index) => {
    addValue(entryAt(entry, index, element.range), element);
    // In a list of names, such as `inputs`, a name leads to its entry as it does in a table.
    if (element.type === "TOMLValue" && element.kind === "string")
      entryAt(entry, element.value, element.range);
  });
}

function addPair(table: Entry, pair: AST.TOMLKeyValue): void {
  const entry = pair.key.keys.reduce(
    (outer, key) => entryAt(outer, "name" in key ? key.name : key.value, key.range),
    table,
  );
  addValue(entry, pair.value);
}

function rangesIn(text: string, parse: typeof parseTOML): RangeOf {
  const root: Entry = { key: [0, 1], value: [0, 1] };
  let nodes: (AST.TOMLKeyValue | AST.TOMLTable)[] = [];
  try {
    if (text.length <= LONGEST_PARSED) nodes = parse(text, { tomlVersion: "1.1" }).body[0].body;
  } catch {
    // This parser is the stricter one, on dates for instance. The problem then points at the file's start.
  }
  for (const node of nodes) {
    if (node.type === "TOMLKeyValue") addPair(root, node);
    else {
      const keys = [...node.key.keys];
      let table = root;
      // An index into an array of tables is not written, so it gets the whole header.
      for (const part of node.resolvedKey)
        table = entryAt(table, part, typeof part === "string" ? keys.shift()!.range : node.key.range);
      for (const pair of node.body) addPair(table, pair);
    }
  }
  return (site) => {
    let entry = root;
    for (const part of site.path) {
      const below = entry.below?.get(part);
      if (!below) break;
      entry = below;
    }
    return site.key ? entry.key : entry.value;
  };
}

function rangesByStep(text: string, parse: typeof parseTOML): RangeOf {
  const starts = [0, ...Array.from(text.matchAll(/^[ \t]*\[\[steps\]\]/gm), ({ index }) => index)];
  let last: { part: number; rangeOf: RangeOf } | undefined;
  return (site) => {
    const [key, index, ...rest] = site.path;
    const part = key === "steps" && typeof index === "number" && index + 1 < starts.length ? index + 1 : 0;
    if (last?.part !== part)
      last = { part, rangeOf: rangesIn(text.slice(starts[part], starts[part + 1]), parse) };
    const [start, end] = last.rangeOf(part === 0 ? site : { ...site, path: ["steps", 0, ...rest] });
    return [starts[part]! + start, starts[part]! + end];
  };
}

/** Finds keys and values in valid TOML. The parser that gives positions is slow to load, so only reports do. */
export async function tomlRanges(text: string): Promise<RangeOf> {
  const { parseTOML } = await import("toml-eslint-parser");
  return (text.length > LONGEST_PARSED ? rangesByStep : rangesIn)(text, parseTOML);
}
