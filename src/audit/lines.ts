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

/** Replays the commits' patches, to say which of them wrote each line that the whole patch adds. */
export function writersOfAddedLines(commits: Patch[], whole: Patch): TaskRecord["lines"] {
  const writers = new Map<string, Writers>();
  commits.forEach(({ files }, writer) => {
    for (const [path, { edits }] of files)
      writers.set(path, afterEdits(writers.get(path) ?? [], edits, writer));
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
