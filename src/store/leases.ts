import type { Database } from "better-sqlite3";

/** Which task holds which worktree of one repository's pool. Worktrees are numbered from 1. */
export class Leases {
  constructor(
    private readonly database: Database,
    private readonly pool: string,
    private readonly task: string,
  ) {}

  held(purpose: string): number[] {
    const query = "SELECT number FROM worktrees WHERE pool = ? AND task = ? AND purpose = ? ORDER BY number";
    return this.database.prepare(query).pluck().all(this.pool, this.task, purpose) as number[];
  }

  /**
   * A free worktree, else a new number. One that last served the same purpose is preferred.
   * Those of a task that is over count as free, since its owner may have died before it released them.
   */
  take(purpose: string): number {
    const query = `
      INSERT OR REPLACE INTO worktrees (pool, number, task, purpose)
      SELECT @pool, coalesce(
        (SELECT worktrees.number FROM worktrees LEFT JOIN tasks ON tasks.id = task
          WHERE pool = @pool AND (task IS NULL OR (status IN ('succeeded', 'cancelled') AND purpose != 'kept'))
          ORDER BY purpose != @purpose, worktrees.number LIMIT 1),
        (SELECT max(number) + 1 FROM worktrees WHERE pool = @pool),
        1
      ), @task, @purpose
      RETURNING number`;
    const take = (): number =>
      this.database.prepare(query).pluck().get({ pool: this.pool, task: this.task, purpose }) as number;
    return this.database.transaction(take).immediate();
  }

  repurpose(number: number, purpose: string): void {
    this.database
      .prepare("UPDATE worktrees SET purpose = ? WHERE pool = ? AND number = ?")
      .run(purpose, this.pool, number);
  }

  release(numbers: readonly number[]): void {
    const query =
      "UPDATE worktrees SET task = NULL WHERE pool = ? AND task = ? AND number IN (SELECT value FROM json_each(?))";
    this.database.prepare(query).run(this.pool, this.task, JSON.stringify(numbers));
  }
}
