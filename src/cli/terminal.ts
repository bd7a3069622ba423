export type { Colors } from "./colors.js";

// Functions, since a pattern with Unicode properties takes time to make, and JSON needs neither.
const control = (): RegExp =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is there to find
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

/** Other people's text, without anything that could steer the terminal. */
export const plain = (text: string): string => text.replace(control(), "");

const wide = (): RegExp =>
  /[\u1100-\u115F\u2E80-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFE30-\uFE4F\uFF00-\uFF60\p{Emoji_Presentation}]/gu;

/** The columns that text takes up, colours aside. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text)
    ? text.length
    : [...plain(text).replace(/\p{M}/gu, "").replace(wide(), "  ")].length;
}

/** On one line, cut to `width` columns. */
export function brief(text: string, width: number): string {
  const line = plain(text.slice(0, 8 * width))
    .trim()
    .replace(/\s+/g, " ");
  if (widthOf(line) <= width && text.length <= 8 * width) return line;
  const characters = [...line].slice(0, width - 1);
  while (characters.length > 0 && widthOf(characters.join("")) > width - 1) characters.pop();
  return `${characters.join("")}…`;
}

/** Rows with their columns lined up. Columns that are empty throughout take no room. */
export function table(rows: string[][], indent = ""): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    });
  }
  const pad = (cell: string, column: number): string =>
    widths[column] ? cell + " ".repeat(widths[column] + 2 - widthOf(cell)) : "";
  return rows.map((row) => (indent + row.map(pad).join("")).trimEnd());
}

/** A table whose last column, which must be plain text, is cut so that no line wraps on the terminal. */
export function fittedTable(rows: string[][]): string[] {
  const starts = table(rows.map((row) => [...row.slice(0, -1), "|"])).map((line) => line.slice(0, -1));
  const room = process.stdout.isTTY
    ? Math.max(20, columnsOf(process.stdout) - widthOf(starts[0] ?? ""))
    : 200;
  return starts.map((start, index) => (start + brief(rows[index]!.at(-1)!, room)).trimEnd());
}

export function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${(Math.floor(milliseconds / 100) / 10).toFixed(1)}s`;
  const two = (value: number): string => String(Math.floor(value) % 60).padStart(2, "0");
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}m${two(seconds)}s`
    : `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A word as it must be typed in a shell. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${plain(word).replaceAll("'", "'\\''")}'`;

export const columnsOf = (stream: NodeJS.WriteStream): number => stream.columns || 100;
