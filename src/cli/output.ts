import { fstatSync, writeSync } from "node:fs";

const STDOUT = 1;

const CONTROL_BUT_COLOR =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is there to find
  /\x1b(?!\[(?:[12]|22|3\d)m)|[\0-\x08\v-\x1a\x1c-\x1f\x7f-\x9f\u061C\u200E\u200F\u202A-\u202E\u2066-\u2069]/g;

/** Spells out every control but our own colours. JSON, which escapes only some by itself, keeps its meaning. */
export const escaped = (text: string): string =>
  text.replace(CONTROL_BUT_COLOR, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A reader that has gone away, such as `head` or a closed terminal, is no reason to drop a running task. */
export function outliving(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.listenerCount("error") > 0 ? stream : stream.on("error", () => {});
}

export function writeLines(stream: NodeJS.WriteStream, lines: string[]): void {
  if (lines.length > 0) outliving(stream).write(`${escaped(lines.join("\n"))}\n`);
}

/** Asks the descriptor first: to make `process.stdout` of a pipe, Node loads all of its networking. */
export const isOnTerminal = (): boolean => fstatSync(STDOUT).isCharacterDevice() && process.stdout.isTTY;

/** For a command's whole output, which then needs no stream unless its reader is slow. */
export function writeResult(text: string): void {
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0 && !isOnTerminal()) rest = rest.subarray(writeSync(STDOUT, rest));
  } catch {
    // The stream waits for a pipe that is full, and outlives one that is closed.
  }
  if (rest.length > 0) outliving(process.stdout).write(rest);
}

export const writeJson = (json: string): void => writeResult(`${escaped(json)}\n`);
