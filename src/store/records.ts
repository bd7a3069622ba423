import type { Database } from "better-sqlite3";
import type { TaskRow } from "./task-row.js";

/** The audit records of tasks that have stopped. The journal drops a task's record when the task changes. */
export class Records {
  constructor(private readonly database: Database) {}

  put({ number }: TaskRow, json: string, digests: readonly string[]): void {
    const { database } = this;
    const put = (): void => {
      database.prepare("DELETE FROM diffs WHERE task = ?").run(number);
      database
        .prepare("INSERT INTO diffs (digest, task) SELECT value, ? FROM json_each(?)")
        .run(number, JSON.stringify(digests));
      database.prepare("INSERT OR REPLACE INTO records (task, json) VALUES (?, ?)").run(number, json);
      database.prepare("UPDATE tasks SET sealed = 1 WHERE number = ?").run(number);
    };
    database.transaction(put).immediate();
  }

  get({ number }: TaskRow): string | undefined {
    const query = "SELECT json FROM records JOIN tasks ON number = task WHERE task = ? AND sealed";
    return this.database.prepare(query).pluck().get(number) as string | undefined;
  }

  withDiff(digest: string): TaskRow[] {
    return this.database
      .prepare("SELECT tasks.* FROM tasks JOIN diffs ON task = number WHERE digest = ? AND sealed")
      .all(digest) as TaskRow[];
  }

  missingIn(repo: string): TaskRow[] {
    return this.database.prepare("SELECT * FROM tasks WHERE repo = ? AND sealed = 0").all(repo) as TaskRow[];
  }
}
