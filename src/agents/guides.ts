import { closeSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";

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

/**
 * The repository's instructions for agents, as the opening of a prompt; empty if it has none.
 * The CLIs do not read them here: the switch that keeps a repository's hooks and MCP servers
 * from running turns off its guides too.
 */
export function guidesOf(worktree: string): string {
  const root = realpathSync(worktree);
  const queue = GUIDES.map(({ name, imports }) => ({ path: resolve(root, name), imports }));
  const seen = new Set<string>();
  const texts = new Set<string>();
  const sections: string[] = [];
  let room = TOTAL_BYTES;
  for (const { path, imports } of queue) {
    const file = regularFileInside(root, path);
    if (!file || seen.has(file)) continue;
    if (seen.add(file).size > MOST_FILES) break;
    const { text, cut } = readStart(file, Math.min(room, FILE_BYTES));
    if (imports) {
      queue.push(...importsOf(text).map((name) => ({ path: resolve(dirname(file), name), imports })));
    }
    if (text.includes("\0") || (!cut && (text === "" || texts.has(text)))) continue;
    texts.add(text);
    room = Math.max(0, room - Buffer.byteLength(text));
    sections.push(
      `## ${relative(root, path)}\n\n${text}${cut ? "\n[Cut here; the file has the rest.]" : ""}`,
    );
  }
  return sections.length === 0 ? "" : `${[INTRODUCTION, ...sections].join("\n\n")}\n\n---\n\n`;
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

function readStart(file: string, most: number): { text: string; cut: boolean } {
  const bytes = Buffer.alloc(most + 1);
  const descriptor = openSync(file, "r");
  try {
    const size = readSync(descriptor, bytes);
    const cut = size > most;
    // At a line's end, so that no character or secret is left in half.
    const end = cut ? Math.max(0, bytes.lastIndexOf("\n")) : size;
    return { text: bytes.toString("utf8", 0, end).replaceAll("\r\n", "\n").trim(), cut };
  } finally {
    closeSync(descriptor);
  }
}

/** Claude Code's `@path` imports, which do not count inside code. */
function importsOf(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, " ");
  return [...prose.matchAll(/(?<=^|\s)@(\S*[^\s.,;:!?)])/g)].map((found) => found[1]!);
}
