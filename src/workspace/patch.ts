import { sha256Hex } from "../plan/hash.js";
import { type Git, GitError } from "./git.js";

/**
 * The same diff on every machine, whatever is configured. One line of context pins a change to its
 * place, yet survives a clean rebase: git does not merge changes to neighbouring lines by itself.
 */
const DIFF = [
  "diff-tree --stdin --always --root --full-index -r -p -U1 --inter-hunk-context=0 --diff-merges=first-parent --text",
  "--no-renames --no-ext-diff --no-textconv --diff-algorithm=myers --no-indent-heuristic --ignore-submodules=none",
].flatMap((line) => line.split(" "));

/** From `line` of the new file on, `removed` old lines gave way to `added` new ones. */
export interface Edit {
  line: number;
  removed: number;
  added: number;
}

export interface FilePatch {
  /** Over its path, modes and lines, white space included, but not over line numbers. */
  digest: string;
  edits: Edit[];
  /** Git's names for its content before and after; none if only its mode changes. */
  blobs: [before: string, after: string][];
  /** All its lines, if the file is new or gone. */
  created?: string[];
  deleted?: string[];
}

export interface Patch {
  digest: string;
  /** Digests of the changed files' whole contents. They tell apart places whose context is the same. */
  sides: { before: string; after: string };
  /** By path as git prints it, quotes and escapes included. */
  files: Map<string, FilePatch>;
}

/** A commit against `from`, or else against its first parent. */
export interface Comparison {
  commit: string;
  from?: string;
}

/** `a/PATH b/PATH`, each half perhaps in quotes. */
function pathIn(header: string): string {
  return header.slice(0, header.length >> 1).replace(/^("?)a\//, "$1");
}

function filePatchOf(lines: string[]): FilePatch {
  const edits: Edit[] = [];
  const meaningful: string[] = [];
  const blobs: FilePatch["blobs"] = [];
  let [line, inHunk] = [0, false];
  for (const text of lines) {
    const hunk = text[0] === "@" && /^@@ \S+ \+(\d+)(,0)?/.exec(text);
    // A hunk that leaves no lines is numbered by the line before it.
    if (hunk) [line, inHunk] = [Number(hunk[1]) + (hunk[2] ? 1 : 0), true];
    else if (text.startsWith("diff ")) inHunk = false;
    const index = !inHunk && /^index (\w+)\.\.(\w+)/.exec(text);
    if (index) blobs.push([index[1]!, index[2]!]);
    if (hunk || index) continue;
    meaningful.push(text);
    if (!inHunk || text[0] === "\\") continue;
    if (text[0] !== " ") {
      let edit = edits.at(-1);
      if (!edit || edit.line + edit.added !== line) {
        edit = { line, removed: 0, added: 0 };
        edits.push(edit);
      }
      edit[text[0] === "+" ? "added" : "removed"]++;
    }
    if (text[0] !== "-") line++;
  }
  const whole = (header: string, sign: string): string[] | undefined =>
    blobs.length === 1 && lines[1]!.startsWith(header)
      ? lines
          .slice(lines.findIndex((text) => text[0] === "@"))
          .flatMap((text) => (text[0] === sign ? text.slice(1) : []))
      : undefined;
  return {
    digest: sha256Hex(Buffer.from(meaningful.join("\n"), "latin1")),
    edits,
    blobs,
    created: whole("new file", "+"),
    deleted: whole("deleted file", "-"),
  };
}

function parsePatches(output: string): Patch[] {
  const sections: Map<string, string[]>[] = [];
  let lines: string[] = [];
  // A file's own lines all start with a space, `+` or `-`, so none can pass for a header.
  for (const text of output.split("\n").slice(0, -1)) {
    if (/^[0-9a-f]{40,64}$/.test(text)) {
      sections.push(new Map());
      continue;
    }
    if (text.startsWith("diff --git ")) {
      // A file that becomes a link has two sections.
      const path = pathIn(text.slice("diff --git ".length));
      lines = sections.at(-1)!.get(path) ?? [];
      sections.at(-1)!.set(path, lines);
    }
    lines.push(text);
  }
  return sections.map((section) => {
    const files = new Map([...section].map(([path, text]) => [path, filePatchOf(text)]));
    const all = [...files.values()];
    const side = (at: 0 | 1): string =>
      sha256Hex(all.flatMap(({ blobs }) => blobs.map((pair) => pair[at])).join(""));
    return {
      digest: sha256Hex(all.map(({ digest }) => digest).join("")),
      sides: { before: side(0), after: side(1) },
      files,
    };
  });
}

/** One patch for each comparison, from one call of git. Commits are given by their full names. */
export async function patchesOf(git: Git, comparisons: readonly Comparison[]): Promise<Patch[]> {
  if (comparisons.length === 0) return [];
  // Git keeps a commit's stand-in parent for the rest of the call, so such comparisons must come last.
  const input = comparisons.map(({ commit, from }) => `${commit}${from ? ` ${from}` : ""}\n`).join("");
  const patches = parsePatches((await git.run(DIFF, { input })).bytes);
  if (patches.length !== comparisons.length)
    throw new GitError("diff-tree", "a commit is missing from this repository");
  return patches;
}
