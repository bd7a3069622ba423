import { existsSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { failure, messageOf } from "../plan/refusal.js";
import { codeOf, damaged, isCorruption } from "./damage.js";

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

const SERVER_TABLES = `
  CREATE INDEX tasks_unfinished ON tasks (repo) WHERE status IN ('running', 'interrupted');

  -- What a task's journal added up to as of seq. It can always be worked out again.
  CREATE TABLE tallies (
    task INTEGER PRIMARY KEY REFERENCES tasks,
    seq INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    tokens REAL NOT NULL,
    cost_usd REAL NOT NULL,
    iterations INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE work_items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    repo TEXT NOT NULL,
    source TEXT NOT NULL,
    external_id TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    priority INTEGER NOT NULL,
    metadata TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'new',
    harness_id TEXT,
    run_id TEXT,
    queued INTEGER NOT NULL,
    -- Its status follows that of its run.
    follows INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    UNIQUE (repo, source, external_id)
  ) STRICT;
  CREATE INDEX work_items_queued ON work_items (repo, priority DESC, number) WHERE queued = 1;
  CREATE INDEX work_items_following ON work_items (repo) WHERE follows = 1;

  CREATE TABLE harness_switches (repo TEXT NOT NULL, id TEXT NOT NULL, enabled INTEGER NOT NULL, PRIMARY KEY (repo, id)) STRICT;
`;

/** Each leads from one format to the next. Every change to the tables or the events adds one. */
const MIGRATIONS = [TABLES, SERVER_TABLES];
const FORMAT = MIGRATIONS.length;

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

const formatOf = (database: Database.Database): number =>
  database.pragma("user_version", { simple: true }) as number;

/**
 * Refuses, without writing to it, a store that is newer or that `inspect` finds fault with.
 * `wasUsed` says that other files of the store are there, so that it cannot be a new one.
 */
export function vetDatabase(
  path: string,
  wasUsed: boolean,
  inspect: (database: Database.Database, bytes: number) => void,
): void {
  const bytes = statSync(path, { throwIfNoEntry: false })?.size;
  // SQLite would take it for a new one, and delete its log.
  if (!bytes && wasUsed) throw damaged(path, bytes === 0 ? "it is empty" : "it is missing");
  if (!bytes) return;
  // On closing, a writer folds in a log that it found, and a reader leaves behind one that it made.
  const database = new Database(path, { timeout: BUSY_MS, readonly: existsSync(`${path}-wal`) });
  try {
    const format = formatOf(database);
    if (format > FORMAT) {
      throw failure(
        `${path} was written by a newer horde (store format ${format})`,
        "upgrade horde, or choose another --data-dir",
      );
    }
    if (format > 0) inspect(database, bytes);
    else if (wasUsed) throw damaged(path, "it has lost its tables");
  } catch (error) {
    throw isCorruption(error) ? damaged(path, messageOf(error)) : error;
  } finally {
    database.close();
  }
}

export function openDatabase(path: string): Database.Database {
  const database = new Database(path, { timeout: BUSY_MS });
  try {
    database.pragma("synchronous = FULL");
    if (formatOf(database) < FORMAT) {
      useWal(database);
      database
        .transaction(
          () =>
            formatOf(database) < FORMAT &&
            database.exec(`${MIGRATIONS.slice(formatOf(database)).join("")} PRAGMA user_version = ${FORMAT}`),
        )
        .immediate();
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
