import Database from "better-sqlite3";
import { Refusal } from "../plan/refusal.js";

/** Raised with every change to the tables or the events, together with a migration. */
const FORMAT = 1;
const BUSY_MS = 60_000;

const TABLES = `
  CREATE TABLE tasks (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    repo TEXT NOT NULL,
    template TEXT NOT NULL,
    objective TEXT NOT NULL,
    base TEXT NOT NULL,
    plan_hash TEXT NOT NULL,
    settings_hash TEXT NOT NULL,
    submission TEXT NOT NULL,
    status TEXT NOT NULL,
    created INTEGER NOT NULL,
    -- Its row in records is up to date.
    sealed INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX tasks_by_repo ON tasks (repo, number);
  CREATE INDEX tasks_unsealed ON tasks (repo) WHERE sealed = 0;

  -- Every plan that a task has had. Its row in tasks names the latest.
  CREATE TABLE plans (hash TEXT NOT NULL, task INTEGER NOT NULL REFERENCES tasks, PRIMARY KEY (hash, task)) STRICT, WITHOUT ROWID;

  CREATE TABLE records (task INTEGER PRIMARY KEY REFERENCES tasks, json TEXT NOT NULL) STRICT;
  CREATE TABLE diffs (task INTEGER NOT NULL REFERENCES tasks, digest TEXT NOT NULL, PRIMARY KEY (task, digest)) STRICT, WITHOUT ROWID;
  CREATE INDEX diffs_by_digest ON diffs (digest);

  -- An attempt is (step, attempt). The name of a copy holds its indices, as in fix[2].test.
  CREATE TABLE events (
    task INTEGER NOT NULL REFERENCES tasks,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    step TEXT,
    attempt INTEGER,
    data TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (task, seq)
  ) STRICT;

  CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, task INTEGER NOT NULL REFERENCES tasks, request TEXT NOT NULL, answer TEXT) STRICT;

  -- What must not happen twice, by the hash of its key, with what it gave.
  CREATE TABLE effects (key TEXT PRIMARY KEY, json TEXT NOT NULL, at INTEGER NOT NULL) STRICT;

  CREATE TABLE worktrees (
    pool TEXT NOT NULL,
    number INTEGER NOT NULL,
    task TEXT,
    purpose TEXT NOT NULL,
    PRIMARY KEY (pool, number)
  ) STRICT;
`;

const codeOf = (error: unknown): string => String((error as { code?: string }).code);

/** Switching to WAL does not wait for other processes as other statements do. */
function useWal(database: Database.Database): void {
  for (
    const deadline = Date.now() + BUSY_MS;
    ;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)
  ) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!codeOf(error).startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
    }
  }
}

export function openDatabase(path: string): Database.Database {
  const database = new Database(path, { timeout: BUSY_MS });
  const format = (): number => database.pragma("user_version", { simple: true }) as number;
  try {
    if (format() > FORMAT) {
      throw new Refusal(
        `${path} was written by a newer horde (store format ${format()})`,
        "upgrade horde, or choose another --data-dir",
        "failed",
      );
    }
    database.pragma("synchronous = FULL");
    if (format() === 0) {
      useWal(database);
      database
        .transaction(() => format() === 0 && database.exec(`${TABLES} PRAGMA user_version = ${FORMAT}`))
        .immediate();
    }
    return database;
  } catch (error) {
    database.close();
    if (!/^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(error))) throw error;
    throw new Refusal(
      `the store ${path} is damaged`,
      "restore it from a backup, or choose another --data-dir; your branches are not affected",
      "failed",
    );
  }
}
