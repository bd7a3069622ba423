import type { Edit, Patch } from "../workspace/patch.js";
import type { TaskRecord } from "./record.js";

const NOBODY = -1;

/** Who wrote each line of a file. Lines past its end are from the base. */
type Writers = number[];

function afterEdits(before: Writers, edits: Edit[], writer: number): Writers {
  const after: Writers = [];
  let old = 0;
  for (const { line, removed, added } of edits) {
    while (after.length < line - 1) after.push(before[old++] ?? NOBODY);
    old += removed;
    for (let count = 0; count < added; count++) after.push(writer);
  }
  return after.concat(before.slice(old));
}

/** The writers of the lines that a commit takes out of the files that it deletes, by their text. */
function writersOfDeleted({ files }: Patch, writers: Map<string, Writers>): Map<string, Writers> {
  const byText = new Map<string, Writers>();
  for (const [path, { deleted = [] }] of files) {
    for (const [at, text] of deleted.entries()) {
      if (!byText.has(text)) byText.set(text, []);
      byText.get(text)!.push(writers.get(path)?.[at] ?? NOBODY);
    }
  }
  return byText;
}

/** As for git, a new file is a renamed one if half of it comes from deleted files. Those lines keep their writers. */
function afterRename(created: string[], deleted: Map<string, Writers>, writer: number): Writers | undefined {
  const moved = created.filter((text) => deleted.get(text)?.length).join("\n");
  if (2 * moved.length < created.join("\n").length) return undefined;
  return created.map((text) => deleted.get(text)?.shift() ?? writer);
}

/** Replays the commits' patches, to say which of them wrote each line that the whole patch adds. */
export function writersOfAddedLines(commits: Patch[], whole: Patch): TaskRecord["lines"] {
  const writers = new Map<string, Writers>();
  commits.forEach((patch, writer) => {
    const deleted = writersOfDeleted(patch, writers);
    for (const [path, { edits, created }] of patch.files) {
      const renamed = created && afterRename(created, deleted, writer);
      writers.set(path, renamed ?? afterEdits(writers.get(path) ?? [], edits, writer));
    }
  });
  return [...whole.files].map(([path, { edits }]) => {
    const runs: [number, number][] = [];
    for (const { line, added } of edits) {
      for (let at = line - 1; at < line - 1 + added; at++) {
        const writer = writers.get(path)?.[at] ?? NOBODY;
        if (runs.at(-1)?.[1] === writer) runs.at(-1)![0]++;
        else runs.push([1, writer]);
      }
    }
    return [path, runs];
  });
}

/** The branch's commit that wrote a line of a squash. Equal patches add the same lines in the same order. */
export function writerOf(record: TaskRecord, squash: Patch, path: string, line: number): string | undefined {
  const edits = squash.files.get(path)?.edits ?? [];
  if (!edits.some((edit) => edit.line <= line && line < edit.line + edit.added)) return undefined;
  let before = edits.reduce((count, edit) => count + Math.max(0, Math.min(edit.added, line - edit.line)), 0);
  for (const [count, writer] of record.lines.find(([file]) => file === path)?.[1] ?? []) {
    before -= count;
    if (before < 0) return record.commits[writer]?.commit;
  }
  return undefined;
}
