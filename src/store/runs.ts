import type { Database } from "better-sqlite3";
import type { TaskStatus } from "../scheduler/state.js";
import { statementsOf } from "./statements.js";
import { isAway, type TaskRow } from "./task-row.js";

export const RUN_STATUSES = [
  "running",
  "waiting",
  "interrupted",
  "success",
  "error",
  "timeout",
  "cancelled",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface ListedRun {
  id: string;
  workflow: string;
  objective: string;
  status: RunStatus;
  plan_hash: string;
  /** Unix seconds. */
  created: number;
}

export interface Tally {
  duration_ms: number;
  tokens: number;
  cost_usd: number;
  /** The passes of its loops. */
  iterations: number;
}

interface RunFilter {
  status?: RunStatus;
  workflow?: string;
  /** Only tasks that have templates, and all of them among these. */
  templates?: string[];
  before?: number;
  limit: number;
}

/** A task's status as a `RunStatus`. `@stopped` lists the tasks that died while they ran. */
const STATUS = `CASE status WHEN 'succeeded' THEN 'success'
  WHEN 'running' THEN iif(id IN (SELECT value FROM json_each(@stopped)), 'interrupted', status)
  WHEN 'failed' THEN iif((SELECT data ->> 'reason' FROM events WHERE task = number AND kind = 'task.finished'
    ORDER BY seq DESC LIMIT 1) LIKE 'timeout:%', 'timeout', 'error')
  ELSE status END`;

const IS_TALLY_BEHIND = "seq IS NOT (SELECT max(seq) FROM events WHERE events.task = number)";

/** Works out a task's tally from its journal, as of the event `seq`. */
export type Counter = (row: TaskRow) => Tally & { seq: number };

/** One repository's tasks, as the server lists and counts them. */
export class Runs {
  readonly #statement: ReturnType<typeof statementsOf>;

  constructor(
    private readonly database: Database,
    private readonly repo: string,
    private readonly hasOwner: (id: string) => boolean,
  ) {
    this.#statement = statementsOf(database);
  }

  find(id: string): TaskRow | undefined {
    return this.#statement("SELECT * FROM tasks WHERE id = ? AND +repo = ?").get(id, this.repo) as
      | TaskRow
      | undefined;
  }

  /** The caller gives the status, so that it agrees with the journal as the caller has read it. */
  statusOf({ id, number }: TaskRow, status: TaskStatus): RunStatus {
    return this.#statement(`SELECT ${STATUS} FROM (SELECT @id AS id, @number AS number, @status AS status)`)
      .pluck()
      .get({ id, number, status, stopped: "[]" }) as RunStatus;
  }

  /** Those that were last journalled as running, oldest first. */
  running(): string[] {
    const query =
      "SELECT id FROM tasks INDEXED BY tasks_unfinished WHERE repo = ? AND status IN ('running', 'interrupted') AND status = 'running' ORDER BY number";
    return this.#statement(query).pluck().all(this.repo) as string[];
  }

  /** Those that were interrupted, and running ones that no process here runs or follows. Oldest first. */
  unattended(): string[] {
    const query =
      "SELECT id FROM tasks INDEXED BY tasks_unfinished WHERE repo = ? AND status IN ('running', 'interrupted') ORDER BY number";
    return (this.#statement(query).pluck().all(this.repo) as string[]).filter((id) => !this.hasOwner(id));
  }

  /** Newest first. */
  page({ status, workflow, templates, before = Number.MAX_SAFE_INTEGER, limit }: RunFilter): {
    runs: ListedRun[];
    next: number | null;
  } {
    const conditions = [
      "repo = @repo AND number < @before",
      status && `${STATUS} = @status`,
      workflow !== undefined && "template = @workflow",
      templates &&
        `(SELECT min(value IN (SELECT value FROM json_each(@templates))) FROM json_each(submission, '$.served.templates'))`,
    ];
    const rows = this.#statement(
      `SELECT number, id, template, substr(objective, 1, 400), ${STATUS}, plan_hash, created / 1000 FROM tasks INDEXED BY tasks_by_repo
       WHERE ${conditions.filter(Boolean).join(" AND ")} ORDER BY number DESC LIMIT @limit + 1`,
    )
      .raw()
      .all({
        ...this.#parameters(),
        status,
        workflow,
        templates: JSON.stringify(templates),
        before,
        limit,
      }) as [number, string, string, string, RunStatus, string, number][];
    return {
      runs: rows.slice(0, limit).map(([, id, workflow, objective, status, plan_hash, created]) => ({
        id,
        workflow,
        objective,
        status,
        plan_hash,
        created,
      })),
      next: rows.length > limit ? rows[limit - 1]![0] : null,
    };
  }

  /** In the order of `ids`. A running task is always counted again, since its time grows without events. */
  tallies(ids: string[], count: Counter): Tally[] {
    const isWanted = "id IN (SELECT value FROM json_each(@ids))";
    this.#recount(
      `${isWanted} AND (status = 'running' OR ${IS_TALLY_BEHIND})`,
      { ids: JSON.stringify(ids) },
      count,
    );
    const read = this.#statement(
      "SELECT duration_ms, tokens, cost_usd, iterations FROM tallies JOIN tasks ON number = task WHERE id = ?",
    );
    return ids.map((id) => read.get(id) as Tally);
  }

  /** Sums by status, over the tasks created from `since` on. */
  totals(since: number, count: Counter): ({ status: RunStatus; runs: number } & Tally)[] {
    this.#recount(
      `repo = @repo AND created >= @since AND ${IS_TALLY_BEHIND}`,
      { repo: this.repo, since },
      count,
    );
    return this.#statement(
      `SELECT ${STATUS} AS status, count(*) AS runs, sum(duration_ms) AS duration_ms, sum(tokens) AS tokens, sum(cost_usd) AS cost_usd, sum(iterations) AS iterations
       FROM tasks JOIN tallies ON tallies.task = number WHERE repo = @repo AND created >= @since GROUP BY 1`,
    ).all({ ...this.#parameters(), since }) as ReturnType<Runs["totals"]>;
  }

  #recount(condition: string, values: object, count: Counter): void {
    const rows = this.#statement(
      `SELECT tasks.* FROM tasks LEFT JOIN tallies ON tallies.task = number WHERE ${condition}`,
    ).all(values) as TaskRow[];
    const tallies = rows.map((row) => ({ task: row.number, ...count(row) }));
    const write = this.#statement(
      "REPLACE INTO tallies VALUES (@task, @seq, @duration_ms, @tokens, @cost_usd, @iterations)",
    );
    if (tallies.length > 0)
      this.database.transaction(() => tallies.map((tally) => write.run(tally))).immediate();
  }

  #parameters(): { repo: string; stopped: string } {
    const stopped = this.running().filter((id) => !this.hasOwner(id) && !isAway(this.find(id)!));
    return { repo: this.repo, stopped: JSON.stringify(stopped) };
  }
}
