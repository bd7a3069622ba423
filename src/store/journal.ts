import type { Database } from "better-sqlite3";
import { failure } from "../plan/refusal.js";
import type { Event } from "../scheduler/events.js";
import { isTerminal, type TaskStatus } from "../scheduler/state.js";

export type StoredEvent = Event & { seq: number };

interface EventRow {
  seq: number;
  kind: string;
  step: string | null;
  attempt: number | null;
  data: string;
  at: number;
}

/** One task's events. Anyone may read them; only the task's owner appends. */
export class Journal {
  readonly #append: (events: readonly Event[], status: TaskStatus) => void;
  /** The last event that this one has appended. */
  #written: number | undefined;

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
    this.#append = database.transaction((events: readonly Event[], status: TaskStatus) => {
      let seq = last.get(task) as number;
      if (seq > (this.#written ?? seq))
        throw failure(
          "another process has taken the task over, since its lock file was deleted",
          "follow it with `horde watch`",
        );
      for (const event of events) {
        const {
          kind,
          at,
          step = null,
          attempt = null,
          ...data
        } = event as Event & { step?: string; attempt?: number };
        insert.run(task, ++seq, kind, step, attempt, JSON.stringify(data), at);
        if (
          event.kind === "task.submitted" ||
          event.kind === "workflow.revised" ||
          event.kind === "workflow.proposed"
        ) {
          database.prepare("INSERT INTO plans (hash, task) VALUES (?, ?)").run(event.plan_hash, task);
          database.prepare("UPDATE tasks SET plan_hash = ? WHERE number = ?").run(event.plan_hash, task);
        }
      }
      this.#written = seq;
      setStatus.run({ status, task });
      // A task that has ended has answered every request to stop.
      if (isTerminal(status))
        database.prepare("DELETE FROM inbox WHERE task = ? AND request ->> 'kind' = 'cancel'").run(task);
    }).immediate;
  }

  /** All or none, and on disk when it returns. `status` is the task's once they are applied. */
  append(events: readonly Event[], status: TaskStatus): void {
    if (events.length > 0) this.#append(events, status);
  }

  /** The `seq` of the event with which the task last began to run. */
  latestStart(): number {
    const query =
      "SELECT max(seq) FROM events WHERE task = ? AND kind IN ('task.submitted', 'task.resumed', 'task.rolling_back')";
    return this.database.prepare(query).pluck().get(this.task) as number;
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
}
