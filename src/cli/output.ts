import { fstatSync, writeSync } from "node:fs";

const STDOUT = 1;
const READER_GONE = ["EPIPE", "EIO", "ECONNRESET", "EBADF"];

const CONTROL_BUT_COLOR =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is there to find
  /\x1b(?!\[(?:[12]|22|3\d)m)|[\0-\x08\v-\x1a\x1c-\x1f\x7f-\x9f\u061C\u200E\u200F\u202A-\u202E\u2066-\u2069]/g;

/** Spells out every control but our own colours. JSON, which escapes only some by itself, keeps its meaning. */
export const escaped = (text: string): string =>
  text.replace(CONTROL_BUT_COLOR, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

const streams = new Set<NodeJS.WriteStream>();

/** A reader that has gone away, such as `head` or a closed terminal, is no fault. A result that was cut short is one. */
function onWriteError(stream: NodeJS.WriteStream, { code = "", message }: NodeJS.ErrnoException): void {
  if (stream !== process.stdout || READER_GONE.includes(code)) return;
  process.once("exit", (exit) => {
    process.exitCode = exit || 1;
  });
  writeLines(process.stderr, [
    `error: the output could not be written: ${message}`,
    "  hint: free some disk space, or send it elsewhere",
  ]);
}

/** No failure to write is a reason to drop a running task. */
export function outliving(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  if (!streams.has(stream))
    streams.add(stream.on("error", () => {}).once("error", (error) => onWriteError(stream, error)));
  return stream;
}

export function writeLines(stream: NodeJS.WriteStream, lines: string[]): void {
  if (lines.length > 0) outliving(stream).write(`${escaped(lines.join("\n"))}\n`);
}

/** Asks the descriptor first: to make `process.stdout` of a pipe, Node loads all of its networking. */
export const isOnTerminal = (): boolean => fstatSync(STDOUT).isCharacterDevice() && process.stdout.isTTY;

/** For a command's whole output, which then needs no stream unless its reader is slow. */
export function writeResult(text: string): void {
  // With `2>&1` it must not land in the middle of what is still waiting for the reader.
  const behind = [...streams].find((stream) => stream.writableLength > 0 && stream.writable);
  if (behind) {
    behind.write("", () => setImmediate(writeResult, text));
    return;
  }
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0 && !isOnTerminal()) rest = rest.subarray(writeSync(STDOUT, rest));
  } catch {
    // The stream waits for a pipe that is full, and reports any other error.
  }
  if (rest.length > 0) outliving(process.stdout).write(rest);
}

export function printLines(lines: string[]): void {
  if (lines.length > 0) writeResult(`${escaped(lines.join("\n"))}\n`);
}
