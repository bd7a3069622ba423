import { chmodSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "better-sqlite3";
import { failure, messageOf, Refusal } from "../plan/refusal.js";
import type { TaskStatus } from "../scheduler/state.js";
import { BlobStore } from "./blobs.js";
import { checkPages, codeOf, damaged, neededBlobs } from "./damage.js";
import { openDatabase, vetDatabase } from "./database.js";
import { Effects } from "./effects.js";
import { Inbox } from "./inbox.js";
import { Journal } from "./journal.js";
import { Leases } from "./leases.js";
import { acquire, isHeld, type Lock } from "./lock.js";
import { Records } from "./records.js";
import { Runs } from "./runs.js";
import { isAway, type NewTask, type Submission, type TaskRow } from "./task-row.js";
import { WorkItems } from "./work-items.js";

export type { TaskRow };

/** Long enough for a reader's probe of the lock to pass. */
const OWNER_PATIENCE_MS = 250;
/** Up to this size, checking all of a store takes too little time to notice. */
const ALWAYS_CHECKED_BYTES = 2 ** 20;

function checkBlobs(database: Database, blobs: BlobStore, task?: number): void {
  const missing = neededBlobs(database, task).find((hash) => !blobs.has(hash));
  if (missing) throw damaged(database.name, `its content ${blobs.pathOf(missing)} is missing`);
}

function ownerOnlyFolder(directory: string): string {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // A folder that already holds other things is not ours to lock up.
    if (readdirSync(directory).length === 0) chmodSync(directory, 0o700);
    const root = realpathSync(directory);
    for (const name of ["store", "tasks", "worktrees"])
      mkdirSync(join(root, name), { recursive: true, mode: 0o700 });
    return root;
  } catch (error) {
    if (codeOf(error) === "ENOSPC") throw error;
    throw new Refusal(
      `cannot use ${directory} as the data folder: ${messageOf(error)}`,
      "choose a folder that you can write to with --data-dir",
    );
  }
}

/** The data folder: tasks with their journals, blobs, and the places for logs and worktrees. */
export class Store {
  readonly directory: string;
  readonly blobs: BlobStore;
  readonly records: Records;
  readonly effects: Effects;
  readonly #database: Database;
  readonly #inode: number;

  /** `isThorough` checks all of the store first, however large it is. */
  constructor(directory: string, { isThorough = false } = {}) {
    const blobFolder = join(directory, "store", "blobs");
    vetDatabase(join(directory, "store", "horde.db"), existsSync(blobFolder), (database, bytes) => {
      if (!isThorough && bytes > ALWAYS_CHECKED_BYTES) return;
      checkPages(database);
      checkBlobs(database, new BlobStore(blobFolder));
    });
    this.directory = ownerOnlyFolder(directory);
    this.blobs = new BlobStore(join(this.directory, "store", "blobs"));
    this.#database = openDatabase(join(this.directory, "store", "horde.db"));
    this.#inode = statSync(this.#database.name).ino;
    this.records = new Records(this.#database);
    this.effects = new Effects(this.#database, join(this.directory, "store", "locks"));
  }

  close(): void {
    this.#database.close();
  }

  /** An open store goes on taking writes after it has been deleted, and nobody would ever read them. */
  refuseIfGone(): void {
    if (statSync(this.#database.name, { throwIfNoEntry: false })?.ino === this.#inode) return;
    throw failure(
      `the data folder ${this.directory} was deleted or replaced while it was in use`,
      "its tasks cannot be resumed, but what they had finished is on their horde/ branches; go on from one with --base",
    );
  }

  checkBlobsOf(task: TaskRow): void {
    checkBlobs(this.#database, this.blobs, task.number);
  }

  neededBlobs(): string[] {
    return neededBlobs(this.#database);
  }

  /** Its plan and settings must be among the blobs already. */
  create(task: NewTask, submission: Submission): TaskRow {
    const insert = this.#database.prepare(`
      INSERT INTO tasks (id, repo, template, objective, base, plan_hash, settings_hash, submission, status, created)
      VALUES (@id, @repo, @template, @objective, @base, @plan_hash, @settings_hash, @submission, 'running', @created) RETURNING *`);
    const create = (): TaskRow => {
      const row = insert.get({
        ...task,
        submission: JSON.stringify(submission),
        created: Date.now(),
      }) as TaskRow;
      const { plan_hash, settings_hash, base, created } = row;
      this.journal(row).append(
        [{ kind: "task.submitted", plan_hash, settings_hash, base, at: created }],
        "running",
      );
      return row;
    };
    return this.#database.transaction(create).immediate();
  }

  latest(repo?: string): TaskRow | undefined {
    const query = `SELECT * FROM tasks ${repo === undefined ? "" : "WHERE repo = @repo"} ORDER BY number DESC LIMIT 1`;
    return this.#database.prepare(query).get({ repo }) as TaskRow | undefined;
  }

  /** A JSON array, newest first and a task to a line. SQLite writes it several times faster than it hands over rows. */
  listing({ repo, limit = -1 }: { repo?: string; limit?: number }): string {
    const running = this.#database
      .prepare(
        "SELECT id, status FROM tasks INDEXED BY tasks_unsealed WHERE sealed = 0 AND status = 'running'",
      )
      .all() as TaskRow[];
    const ownerless = JSON.stringify(
      running.filter((row) => this.statusOf(row) === "interrupted").map(({ id }) => id),
    );
    const query = `
      SELECT '[' || coalesce(group_concat(json_object(
        'id', id, 'objective', objective, 'repo', repo, 'template', template,
        'status', iif(status = 'running' AND id IN (SELECT value FROM json_each(@ownerless)), 'interrupted', status),
        'plan_hash', plan_hash, 'created', created / 1000
      ), ',' || char(10)), '') || ']'
      FROM (SELECT * FROM tasks ${repo === undefined ? "" : "WHERE repo = @repo"} ORDER BY number DESC LIMIT @limit)`;
    return this.#database.prepare(query).pluck().get({ repo, limit, ownerless }) as string;
  }

  withPrefix(prefix: string): TaskRow[] {
    return this.#database
      .prepare("SELECT * FROM tasks WHERE id >= @prefix AND id < @prefix || '~' LIMIT 20")
      .all({ prefix }) as TaskRow[];
  }

  /** The stored plans whose hash starts with `prefix`. */
  planHashes(prefix: string): string[] {
    const query = "SELECT DISTINCT hash FROM plans WHERE hash >= @prefix AND hash < @prefix || '~' LIMIT 20";
    return this.#database.prepare(query).pluck().all({ prefix }) as string[];
  }

  /** Newest first. */
  idsWithPlan(hash: string): string[] {
    return this.#database
      .prepare("SELECT id FROM tasks JOIN plans ON task = number WHERE hash = ? ORDER BY number DESC")
      .pluck()
      .all(hash) as string[];
  }

  /** The status right now: a task whose owner is dead is interrupted, unless it runs elsewhere. */
  statusOf(task: Pick<TaskRow, "id" | "status">): TaskStatus {
    if (task.status !== "running" || this.hasOwner(task.id)) return task.status;
    // The owner may have ended the task and left since the status was read.
    const row = this.withPrefix(task.id)[0]!;
    return row.status === "running" && !isAway(row) ? "interrupted" : row.status;
  }

  journal(task: TaskRow): Journal {
    return new Journal(this.#database, task.number);
  }

  inbox(task: TaskRow): Inbox {
    return new Inbox(this.#database, task.number, this.taskFolder(task.id));
  }

  runs(repo: string): Runs {
    return new Runs(this.#database, repo, (id) => this.hasOwner(id));
  }

  workItems(repo: string): WorkItems {
    return new WorkItems(this.#database, repo);
  }

  taskFolder(id: string): string {
    return join(this.directory, "tasks", id);
  }

  /** Makes this process the task's one owner, unless another is. */
  own(id: string, patienceMs = OWNER_PATIENCE_MS): Promise<Lock | undefined> {
    return acquire(join(this.taskFolder(id), "owner.lock"), patienceMs);
  }

  hasOwner(id: string): boolean {
    return isHeld(join(this.taskFolder(id), "owner.lock"));
  }

  repositories(): string[] {
    return this.#database
      .prepare("SELECT DISTINCT repo FROM tasks WHERE base != ''")
      .pluck()
      .all() as string[];
  }

  pools(): string[] {
    return this.#database.prepare("SELECT DISTINCT pool FROM worktrees").pluck().all() as string[];
  }

  /** Newest first, each with the time of its last event. */
  ages(): { id: string; hasEnded: 0 | 1; latest: number; submission: string }[] {
    const query = `
      SELECT id, submission, status IN ('succeeded', 'failed', 'cancelled') AS hasEnded,
        (SELECT at FROM events WHERE task = number ORDER BY seq DESC LIMIT 1) AS latest
      FROM tasks ORDER BY number DESC`;
    return this.#database.prepare(query).all() as ReturnType<Store["ages"]>;
  }

  /** The blobs with the event streams of a task's agents. */
  eventBlobsOf(id: string): string[] {
    const query = `
      SELECT DISTINCT data ->> 'events_artifact' AS hash FROM events JOIN tasks ON number = task
      WHERE id = ? AND kind = 'step.finished' AND hash IS NOT NULL AND data ->> 'reused_from' IS NULL`;
    return this.#database.prepare(query).pluck().all(id) as string[];
  }

  poolFolder(pool: string): string {
    return join(this.directory, "worktrees", pool);
  }

  leases(pool: string, task: string): Leases {
    return new Leases(this.#database, pool, task);
  }

  /** Runs `work` while no other process works on this pool's list of worktrees. */
  async exclusively<T>(pool: string, work: () => Promise<T>): Promise<T> {
    const lock = await acquire(join(this.poolFolder(pool), "pool.lock"), Infinity);
    try {
      return await work();
    } finally {
      lock!.release();
    }
  }
}
