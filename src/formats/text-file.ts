import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import type { Finding, Site, Source, Span } from "../compiler/diagnostic.js";

export const LARGEST_FILE = 64 * 1024 * 1024;
const EXCERPT_WIDTH = 160;

const UNREADABLE: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder",
  EACCES: "may not be read",
};

export interface TextFile {
  /** With CRLF as LF. A BOM is still there. After a fault, whatever could be read. */
  text: string;
  fault?: Finding & { site: Site };
}

/** Relative to the repository if inside it. */
export function displayPath(path: string, repo: string): string {
  const inside = relative(repo, path);
  return inside.startsWith("../") || isAbsolute(inside) ? path : inside;
}

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, "");

export function readTextFile(path: string): TextFile {
  const site = { path: [] };
  const tooLarge: Finding = { code: "too-large", message: "the file is larger than 64 MB", hint: "split it" };
  let bytes: Buffer;
  try {
    const stats = statSync(path);
    if (stats.size > LARGEST_FILE) return { text: "", fault: { ...tooLarge, site } };
    // A pipe ends; a device such as /dev/zero does not.
    if (stats.isCharacterDevice() && stats.rdev !== statSync("/dev/null").rdev)
      throw new Error("it is a device");
    bytes = readFileSync(path);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    const cause = UNREADABLE[code] ?? `cannot be read: ${message}`;
    return {
      text: "",
      fault: {
        code: "invalid-value",
        message: `the file ${cause}`,
        hint: "check its path and permissions",
        site,
      },
    };
  }
  // A carriage return before CRLF stays, so that the parser still sees a stray one.
  const text = bytes.toString().replace(/(?<!\r)\r\n/g, "\n");
  if (isUtf8(bytes)) return { text };
  const position = positionAt(withoutBom(text), withoutBom(text).indexOf("\uFFFD"));
  return {
    text,
    fault: {
      code: "syntax",
      message: "the file is not UTF-8",
      hint: "save it as UTF-8",
      site: { ...site, position },
    },
  };
}

export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: lines.at(-1)!.length + 1 };
}

export type Range = readonly [start: number, end: number];

/** A source whose `ranges` says where in the text a site's key or value lies. */
export function sourceOf(
  file: string,
  content: string,
  ranges?: (text: string) => Promise<(site: Site) => Range>,
): Source {
  const locator = async (): Promise<(site: Site) => Span> => {
    const text = withoutBom(content);
    const lines = text.split("\n");
    const starts = [0];
    for (const line of lines.slice(0, -1)) starts.push(starts.at(-1)! + line.length + 1);
    const rangeOf = await ranges?.(text);
    return (site) => {
      let [start, end] = rangeOf?.(site) ?? [0, text.length];
      const { fragment } = site;
      const inner = fragment ? text.slice(start, end).indexOf(fragment.text, fragment.offset) : -1;
      if (inner >= 0) [start, end] = [start + inner, start + inner + fragment!.text.length];
      if (site.position) start = end = (starts[site.position.line - 1] ?? 0) + site.position.column - 1;
      const row = lastAtMost(starts, start);
      const column = start - starts[row]!;
      const from = column > EXCERPT_WIDTH - 20 ? column - EXCERPT_WIDTH / 2 : 0;
      const excerpt = lines[row]!.slice(from, from + EXCERPT_WIDTH);
      const length = Math.max(1, Math.min(end - start, excerpt.length - (column - from)));
      return { line: row + 1, column: column + 1, excerpt, underline: { start: column - from, length } };
    };
  };
  return { file, locator };
}

function lastAtMost(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle]! <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
