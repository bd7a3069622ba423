import { closeSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

const GUIDES = [
  { name: "CLAUDE.md", imports: true },
  { name: ".claude/CLAUDE.md", imports: true },
  { name: "AGENTS.md", imports: false },
];
const FILE_BYTES = 64 * 1024;
const TOTAL_BYTES = 3 * FILE_BYTES;
const MOST_FILES = 50;

const INTRODUCTION =
  "# Repository guides\n\nFollow these guides. A subfolder may have a CLAUDE.md or AGENTS.md of its own: " +
  "read it before you work there.";

/** A regular file inside the repository, by the path that its links lead to. */
interface GuideFile {
  path: string;
  bytes: Buffer;
}

/** Yields the path of each file that it wants, so that a folder and a commit can both supply them. */
function* compose(): Generator<string, string, GuideFile | undefined> {
  const queue = GUIDES.map(({ name, imports }) => ({ path: name, imports }));
  const seen = new Set<string>();
  const texts = new Set<string>();
  const sections: string[] = [];
  let room = TOTAL_BYTES;
  for (const { path, imports } of queue) {
    const file = yield path;
    if (!file || seen.has(file.path)) continue;
    if (seen.add(file.path).size > MOST_FILES) break;
    const { text, cut } = startOf(file.bytes, Math.min(room, FILE_BYTES));
    for (const name of imports ? importsOf(text) : [])
      queue.push({ path: isAbsolute(name) ? name : join(dirname(file.path), name), imports });
    if (text.includes("\0") || (!cut && (text === "" || texts.has(text)))) continue;
    texts.add(text);
    room = Math.max(0, room - Buffer.byteLength(text));
    sections.push(`## ${path}\n\n${text}${cut ? "\n[Cut here; the file has the rest.]" : ""}`);
  }
  return sections.length === 0 ? "" : `${[INTRODUCTION, ...sections].join("\n\n")}\n\n---\n\n`;
}

/**
 * The repository's instructions for agents, as the opening of a prompt; empty if it has none.
 * The CLIs do not read them here: the switch that keeps a repository's hooks and MCP servers
 * from running turns off its guides too.
 */
export function guidesOf(worktree: string): string {
  const root = realpathSync(worktree);
  const guides = compose();
  let next = guides.next();
  while (!next.done) {
    const file = regularFileInside(root, resolve(root, next.value));
    next = guides.next(file ? { path: relative(root, file), bytes: readStart(file) } : undefined);
  }
  return next.value;
}

/** The same, for files that are not checked out. */
export async function guidesFrom(read: (path: string) => Promise<GuideFile | undefined>): Promise<string> {
  const guides = compose();
  let next = guides.next();
  while (!next.done) next = guides.next(await read(next.value));
  return next.value;
}

/** A link or an import must not carry one of the user's other files to a model. */
function regularFileInside(root: string, path: string): string | undefined {
  try {
    const file = realpathSync(path);
    return file.startsWith(root + sep) && statSync(file).isFile() ? file : undefined;
  } catch {
    return undefined;
  }
}

/** One byte more than is ever shown, to tell whether there is more. */
function readStart(file: string): Buffer {
  const bytes = Buffer.alloc(FILE_BYTES + 1);
  const descriptor = openSync(file, "r");
  try {
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

function startOf(bytes: Buffer, most: number): { text: string; cut: boolean } {
  const cut = bytes.length > most;
  // At a line's end, so that no character or secret is left in half.
  const end = cut ? Math.max(0, bytes.lastIndexOf("\n", most)) : bytes.length;
  return { text: bytes.toString("utf8", 0, end).replaceAll("\r\n", "\n").trim(), cut };
}

/** Claude Code's `@path` imports, which do not count inside code. */
function importsOf(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, " ");
  return [...prose.matchAll(/(?<=^|\s)@(\S*[^\s.,;:!?)])/g)].map((found) => found[1]!);
}
