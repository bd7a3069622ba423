import type { Database } from "better-sqlite3";
import { failure, type Refusal } from "../plan/refusal.js";

export const codeOf = (error: unknown): string => String((error as { code?: string } | undefined)?.code);

export const isCorruption = (error: unknown): boolean => /^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(error));

export const damaged = (path: string, cause: string): Refusal =>
  failure(
    `the store ${path} is damaged: ${cause}`,
    "restore it from a backup, or move the data folder aside to start afresh; your branches are not affected",
  );

export function checkPages(database: Database): void {
  const verdict = String(database.pragma("quick_check(1)", { simple: true }));
  if (verdict !== "ok") throw damaged(database.name, verdict.split("\n").at(-1)!);
}

/** The blobs without which a task cannot be shown or resumed. With `task`, only that one's. */
export function neededBlobs(database: Database, task?: number): string[] {
  const of = (column: string): string => (task === undefined ? "1" : `${column} = ${task}`);
  const query = `
    SELECT hash FROM plans WHERE ${of("task")}
    UNION SELECT settings_hash FROM tasks WHERE ${of("number")}
    UNION SELECT data ->> iif(kind = 'step.finished', 'result_blob', 'answer') AS hash FROM events
      WHERE ${of("task")} AND kind IN ('step.finished', 'step.checkpoint') AND hash IS NOT NULL`;
  return database.prepare(query).pluck().all() as string[];
}
