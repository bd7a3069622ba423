import { seal } from "../audit/seal.js";
import { closeWorkspace } from "../engine/own-workspace.js";
import { cancelOwnerless } from "../engine/recover.js";
import { rollBackCancelled } from "../engine/roll-back.js";
import { Refusal } from "../plan/refusal.js";
import { hasUndosLeft } from "../scheduler/rollback.js";
import type { TaskStatus } from "../scheduler/state.js";
import { loadTask } from "../store/stored-task.js";
import { findTask, type TaskInput, taskInput, withStore } from "./lookup.js";
import { notify } from "./notify.js";
import { checkInput, placeOf } from "./operation.js";
import { ownedTask, sessionFor, viewFor } from "./session.js";
import { summaryOf } from "./summary.js";

const PATIENCE_MS = 60_000;

export interface Cancellation {
  task: string;
  /** False if the task had succeeded. */
  cancelled: boolean;
  status: TaskStatus;
  warnings: string[];
}

/** Stops a task and keeps its work. Returns once nothing of it runs. A failed task gives up its workspace. */
export async function cancel(raw: TaskInput): Promise<Cancellation> {
  const input = checkInput(taskInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const inbox = store.inbox(row);
    const request = inbox.post({ kind: "cancel" });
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
      const warnings: string[] = [];
      const wasCancelled = task.state.status === "cancelled";
      if (task.state.status !== "succeeded" && (!wasCancelled || hasUndosLeft(task.graph, task.state))) {
        const owned = await ownedTask(store, task, place);
        const session = sessionFor(owned, await viewFor(owned, warnings));
        if (!wasCancelled) warnings.push(...(await cancelOwnerless(session)));
        inbox.withdraw(request);
        warnings.push(...(await rollBackCancelled(session)), ...(await closeWorkspace(session)));
        await seal(store, task, owned.repository);
        if (!wasCancelled)
          warnings.push(...(await notify(session.context.settings, owned.hostEnv, summaryOf(store, task))));
      }
      const { status } = task.state;
      return { task: row.id, cancelled: status === "cancelled", status, warnings };
    } finally {
      inbox.withdraw(request);
      lock.release();
    }
  });
}
