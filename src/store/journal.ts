import type { Database, Statement } from "better-sqlite3";
import type { Event } from "../scheduler/events.js";
import type { TaskStatus } from "../scheduler/state.js";

export type StoredEvent = Event & { seq: number };

/** What another process asks of a task's owner. */
export type Request = { kind: "cancel" };

interface EventRow {
  seq: number;
  kind: string;
  step: string | null;
  attempt: number | null;
  data: string;
  at: number;
}

/** One task's events and inbox. Anyone may read and post; only the task's owner appends. */
export class Journal {
  readonly #append: (events: readonly Event[], status: TaskStatus) => void;
  readonly #requests: Statement;

  constructor(
    private readonly database: Database,
    private readonly task: number,
  ) {
    const last = database.prepare("SELECT coalesce(max(seq), 0) FROM events WHERE task = ?").pluck();
    const insert = database.prepare(
      "INSERT INTO events (task, seq, kind, step, attempt, data, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
    );
    const setStatus = database.prepare(
      "UPDATE tasks SET status = @status, sealed = 0 WHERE number = @task AND (status != @status OR sealed)",
    );
    this.#requests = database.prepare("SELECT request FROM inbox WHERE task = ? ORDER BY id").pluck();
    this.#append = database.transaction((events: readonly Event[], status: TaskStatus) => {
      let seq = last.get(task) as number;
      for (const event of events) {
        const {
          kind,
          at,
          step = null,
          attempt = null,
          ...data
        } = event as Event & { step?: string; attempt?: number };
        insert.run(task, ++seq, kind, step, attempt, JSON.stringify(data), at);
      }
      setStatus.run({ status, task });
      // A task that has ended has answered every request to stop.
      if (status !== "running" && status !== "interrupted") this.clearInbox();
    }).immediate;
  }

  /** All or none, and on disk when it returns. `status` is the task's once they are applied. */
  append(events: readonly Event[], status: TaskStatus): void {
    if (events.length > 0) this.#append(events, status);
  }

  read(after = 0, limit = -1): StoredEvent[] {
    const query =
      "SELECT seq, kind, step, attempt, data, at FROM events WHERE task = ? AND seq > ? ORDER BY seq LIMIT ?";
    return (this.database.prepare(query).all(this.task, after, limit) as EventRow[]).map(
      ({ seq, kind, at, step, attempt, data }) => ({
        seq,
        kind,
        at,
        ...(step !== null && { step }),
        ...(attempt !== null && { attempt }),
        ...JSON.parse(data),
      }),
    );
  }

  post(request: Request): void {
    this.database
      .prepare("INSERT INTO inbox (task, request) VALUES (?, ?)")
      .run(this.task, JSON.stringify(request));
  }

  requests(): Request[] {
    return (this.#requests.all(this.task) as string[]).map((request) => JSON.parse(request));
  }

  clearInbox(): void {
    this.database.prepare("DELETE FROM inbox WHERE task = ?").run(this.task);
  }
}
