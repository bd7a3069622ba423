import { seal } from "../audit/seal.js";
import { cancelOwnerless } from "../engine/recover.js";
import { Session } from "../engine/session.js";
import { Refusal } from "../plan/refusal.js";
import type { TaskStatus } from "../scheduler/state.js";
import { loadTask } from "../store/stored-task.js";
import { Repository } from "../workspace/repository.js";
import { findTask, type TaskInput, taskInput, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";

const PATIENCE_MS = 60_000;

export interface Cancellation {
  task: string;
  /** False if the task had succeeded. */
  cancelled: boolean;
  status: TaskStatus;
}

/** Stops a task and keeps its work. Returns once nothing of it runs. A failed task gives up its workspace. */
export async function cancel(raw: TaskInput): Promise<Cancellation> {
  const input = checkInput(taskInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const journal = store.journal(row);
    journal.post({ kind: "cancel" });
    // A live owner answers the request and leaves. Whatever is then left to do is done here.
    const lock = await store.own(row.id, PATIENCE_MS);
    if (!lock)
      throw new Refusal(
        `the process that runs task ${row.id} does not answer`,
        "if it is suspended, continue it with `fg`; it will then cancel the task",
        "failed",
      );
    try {
      const task = loadTask(store, row);
      if (task.state.status !== "succeeded" && task.state.status !== "cancelled") {
        const repository = await Repository.open(row.repo, place.env);
        await cancelOwnerless(new Session({ store, task, repository, hostEnv: place.env }));
        await seal(store, task, repository);
      }
      return { task: row.id, cancelled: task.state.status === "cancelled", status: task.state.status };
    } finally {
      journal.clearInbox();
      lock.release();
    }
  });
}
