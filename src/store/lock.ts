import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";

/**
 * Locks between processes, on empty SQLite files. The system drops such a lock when
 * its holder dies, so there is no stale lock to detect and no process id to mistake.
 */
export interface Lock {
  release(): void;
}

const RETRY_MS = 5;

function unlessBusy(path: string, statement: string): Database.Database | undefined {
  const database = new Database(path, { timeout: 0 });
  try {
    return database.exec(statement);
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

/** Undefined if the lock is still another's after `patienceMs`. */
export async function acquire(path: string, patienceMs: number): Promise<Lock | undefined> {
  mkdirSync(dirname(path), { recursive: true });
  for (const deadline = Date.now() + patienceMs; ; await sleep(RETRY_MS)) {
    const database = unlessBusy(path, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    if (database) return { release: () => void database.close() };
    if (Date.now() >= deadline) return undefined;
  }
}

export function isHeld(path: string): boolean {
  return existsSync(path) && unlessBusy(path, "PRAGMA schema_version")?.close() === undefined;
}
