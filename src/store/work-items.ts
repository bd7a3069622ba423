import { randomUUID } from "node:crypto";
import type { Database } from "better-sqlite3";
import type { Json } from "../plan/plan.js";
import { statementsOf } from "./statements.js";

export const ITEM_STATUSES = ["new", "claimed", "running", "done", "failed", "escalated"] as const;
export type ItemStatus = (typeof ITEM_STATUSES)[number];

interface ItemContent {
  source: string;
  external_id: string;
  title: string;
  body: string;
  priority: number;
  metadata: Record<string, Json>;
}

export interface WorkItem extends ItemContent {
  id: string;
  status: ItemStatus;
  harness_id: string | null;
  run_id: string | null;
  /** It starts by itself when there is room. */
  queued: boolean;
  /** Why its run could not start. */
  error: string | null;
  /** Unix seconds. */
  created: number;
  updated: number;
}

type Row = Omit<WorkItem, "metadata" | "queued"> & { number: number; metadata: string; queued: number };

const COLUMNS =
  "number, id, source, external_id, title, body, priority, metadata, status, harness_id, run_id, queued, error, created, updated";
const FROM_RUN =
  "(SELECT CASE status WHEN 'succeeded' THEN 'done' WHEN 'failed' THEN 'failed' WHEN 'cancelled' THEN 'new' ELSE 'running' END FROM tasks WHERE id = run_id)";

const itemOf = ({ number: _, ...row }: Row): WorkItem => ({
  ...row,
  metadata: JSON.parse(row.metadata),
  queued: row.queued === 1,
});

/** One repository's work items. Every change is one transaction, so any number of processes may share them. */
export class WorkItems {
  readonly #statement: ReturnType<typeof statementsOf>;

  constructor(
    private readonly database: Database,
    private readonly repo: string,
  ) {
    this.#statement = statementsOf(database);
  }

  find(id: string): WorkItem | undefined {
    return this.#one(`SELECT ${COLUMNS} FROM work_items WHERE repo = @repo AND id = @id`, { id });
  }

  /** `decide` gets the item that has this source and id already, if there is one. Its status never changes here. */
  put(
    key: Pick<ItemContent, "source" | "external_id">,
    decide: (known?: WorkItem) => ItemContent & Pick<WorkItem, "harness_id" | "queued">,
  ): { item: WorkItem; isNew: boolean } {
    return this.#atOnce(() => {
      const known = this.#one(
        `SELECT ${COLUMNS} FROM work_items WHERE repo = @repo AND source = @source AND external_id = @external_id`,
        key,
      );
      const { metadata, queued, ...fields } = decide(known);
      const item = this.#one(
        `INSERT INTO work_items (id, repo, source, external_id, title, body, priority, metadata, harness_id, queued, created, updated)
         VALUES (@id, @repo, @source, @external_id, @title, @body, @priority, @metadata, @harness_id, @queued, unixepoch(), unixepoch())
         ON CONFLICT (repo, source, external_id) DO UPDATE SET title = @title, body = @body, priority = @priority, metadata = @metadata,
           harness_id = @harness_id, queued = @queued, updated = unixepoch()
         RETURNING ${COLUMNS}`,
        { ...fields, id: randomUUID(), metadata: JSON.stringify(metadata), queued: Number(queued) },
      )!;
      return { item, isNew: !known };
    });
  }

  /** Newest first. */
  page(filter: { status?: string; source?: string; before?: number; limit: number }): {
    items: WorkItem[];
    next: number | null;
  } {
    const { status = null, source = null, before = Number.MAX_SAFE_INTEGER, limit } = filter;
    const rows = this.#statement(
      `SELECT ${COLUMNS} FROM work_items WHERE repo = @repo AND number < @before
       AND coalesce(status = @status, 1) AND coalesce(source = @source, 1) ORDER BY number DESC LIMIT @limit + 1`,
    ).all({ repo: this.repo, status, source, before, limit }) as Row[];
    return {
      items: rows.slice(0, limit).map(itemOf),
      next: rows.length > limit ? rows[limit - 1]!.number : null,
    };
  }

  counts(): Record<ItemStatus, number> {
    const rows = this.#statement("SELECT status, count(*) FROM work_items WHERE repo = ? GROUP BY status")
      .raw()
      .all(this.repo) as [ItemStatus, number][];
    return Object.fromEntries([...ITEM_STATUSES.map((status) => [status, 0]), ...rows]);
  }

  /** By hand, so it no longer follows its run. Undefined unless it had one of the statuses `from`. */
  move(id: string, from: readonly ItemStatus[], status: ItemStatus): WorkItem | undefined {
    return this.#one(
      `UPDATE work_items SET status = @status, queued = 0, follows = 0, updated = unixepoch()
       WHERE repo = @repo AND id = @id AND status IN (SELECT value FROM json_each(@from)) RETURNING ${COLUMNS}`,
      { id, status, from: JSON.stringify(from) },
    );
  }

  /** Names its run before that exists, so that a crash in between cannot lead to a second one. */
  reserve(id: string, from: readonly ItemStatus[], harness: string): WorkItem | undefined {
    return this.#one(
      `UPDATE work_items SET status = 'running', run_id = @run, harness_id = @harness, queued = 0, follows = 1, error = NULL, updated = unixepoch()
       WHERE repo = @repo AND id = @id AND status IN (SELECT value FROM json_each(@from)) RETURNING ${COLUMNS}`,
      { id, harness, run: randomUUID(), from: JSON.stringify(from) },
    );
  }

  hasQueued(): boolean {
    return Boolean(this.#statement("SELECT 1 FROM work_items WHERE repo = ? AND queued = 1").get(this.repo));
  }

  /** Reserves the most urgent queued item of these harnesses, unless `most` are at work. One that waits for a person is not. */
  reserveNext(harnesses: string[], most: number): WorkItem | undefined {
    const next = (): WorkItem | undefined =>
      this.#one(
        `SELECT ${COLUMNS} FROM work_items WHERE repo = @repo AND queued = 1 AND harness_id IN (SELECT value FROM json_each(@harnesses))
         AND @most > (SELECT count(*) FROM work_items WHERE repo = @repo AND follows = 1 AND status = 'running'
           AND coalesce((SELECT status FROM tasks WHERE id = run_id), 'running') = 'running')
         ORDER BY priority DESC, number LIMIT 1`,
        { harnesses: JSON.stringify(harnesses), most },
      );
    return (
      next() &&
      this.#atOnce(() => {
        const item = next();
        return item && this.reserve(item.id, ["new"], item.harness_id!);
      })
    );
  }

  noteUnstarted({ id, run_id }: WorkItem, error: string): void {
    this.#statement(
      `UPDATE work_items SET status = 'failed', run_id = NULL, follows = 0, error = @error, updated = unixepoch()
       WHERE id = @id AND run_id = @run_id AND ${FROM_RUN} IS NULL`,
    ).run({ id, run_id, error });
  }

  running(): WorkItem[] {
    const query = `SELECT ${COLUMNS} FROM work_items WHERE repo = ? AND follows = 1 AND status = 'running'`;
    return (this.#statement(query).all(this.repo) as Row[]).map(itemOf);
  }

  /** Gives each item the status that its run has led to. */
  followRuns(): void {
    const isBehind = `repo = ? AND follows = 1 AND status != ${FROM_RUN}`;
    if (!this.#statement(`SELECT 1 FROM work_items WHERE ${isBehind}`).get(this.repo)) return;
    this.#statement(
      `UPDATE work_items SET status = ${FROM_RUN}, follows = ${FROM_RUN} != 'done', updated = unixepoch() WHERE ${isBehind}`,
    ).run(this.repo);
  }

  /** By harness, whether a person has switched it on or off. */
  switches(): Map<string, boolean> {
    const rows = this.#statement("SELECT id, enabled FROM harness_switches WHERE repo = ?")
      .raw()
      .all(this.repo);
    return new Map((rows as [string, number][]).map(([id, enabled]) => [id, enabled === 1]));
  }

  /** Undefined leaves it to the harness's file again. */
  setSwitch(id: string, enabled: boolean | undefined): void {
    if (enabled === undefined)
      this.#statement("DELETE FROM harness_switches WHERE repo = ? AND id = ?").run(this.repo, id);
    else
      this.#statement("REPLACE INTO harness_switches VALUES (?, ?, ?)").run(this.repo, id, Number(enabled));
  }

  #one(query: string, values: object): WorkItem | undefined {
    const row = this.#statement(query).get({ ...values, repo: this.repo }) as Row | undefined;
    return row && itemOf(row);
  }

  #atOnce<T>(work: () => T): T {
    return this.database.transaction(work).immediate();
  }
}
