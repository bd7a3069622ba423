import type { Database } from "better-sqlite3";

/** Those of a task that is over count as free, since its owner may have died before it released them. */
const IS_FREE = `(task IS NULL OR (purpose != 'kept' AND EXISTS (
  SELECT 1 FROM tasks WHERE id = worktrees.task AND status IN ('succeeded', 'cancelled'))))`;
/** The holder of a worktree that is being removed. */
const NOBODY = "''";

export interface Lease {
  number: number;
  task: string | null;
  purpose: string;
  isFree: 0 | 1;
}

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

  /** A free worktree, else a new number. One that last served the same purpose is preferred. */
  take(purpose: string): number {
    const query = `
      INSERT OR REPLACE INTO worktrees (pool, number, task, purpose)
      SELECT @pool, coalesce(
        (SELECT number FROM worktrees WHERE pool = @pool AND ${IS_FREE} ORDER BY purpose != @purpose, number LIMIT 1),
        (SELECT max(number) + 1 FROM worktrees WHERE pool = @pool),
        1
      ), @task, @purpose
      RETURNING number`;
    const take = (): number =>
      this.database.prepare(query).pluck().get({ pool: this.pool, task: this.task, purpose }) as number;
    return this.database.transaction(take).immediate();
  }

  all(): Lease[] {
    const query = `SELECT number, task, purpose, ${IS_FREE} OR task = ${NOBODY} AS isFree FROM worktrees WHERE pool = ? ORDER BY number`;
    return this.database.prepare(query).all(this.pool) as Lease[];
  }

  countFree(): number {
    return this.all().filter(({ isFree }) => isFree).length;
  }

  /** Takes the free ones beyond the first `kept` out of use. Returns those, with any whose removal was cut short. */
  retire(kept: number): number[] {
    const query = `
      UPDATE worktrees SET task = ${NOBODY} WHERE pool = @pool AND (task = ${NOBODY} OR number IN (
        SELECT number FROM worktrees WHERE pool = @pool AND ${IS_FREE} ORDER BY number LIMIT -1 OFFSET @kept))
      RETURNING number`;
    return this.database.prepare(query).pluck().all({ pool: this.pool, kept }) as number[];
  }

  forget(number: number): void {
    this.database.prepare("DELETE FROM worktrees WHERE pool = ? AND number = ?").run(this.pool, number);
  }

  /** One that was set aside for its files is free once a person has deleted it. */
  freeIfKept(number: number): void {
    const query = "UPDATE worktrees SET task = NULL WHERE pool = ? AND number = ? AND purpose = 'kept'";
    this.database.prepare(query).run(this.pool, number);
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
