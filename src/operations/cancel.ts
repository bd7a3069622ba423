import { seal } from "../audit/seal.js";
import { closeWorkspace } from "../engine/own-workspace.js";
import { cancelOwnerless } from "../engine/recover.js";
import { rollBackCancelled } from "../engine/roll-back.js";
import { failure } from "../plan/refusal.js";
import { hasUndosLeft } from "../scheduler/rollback.js";
import type { TaskStatus } from "../scheduler/state.js";
import type { Lock } from "../store/lock.js";
import type { Store, TaskRow } from "../store/store.js";
import { loadTask } from "../store/stored-task.js";
import { isAway } from "../store/task-row.js";
import { follow } from "./follow.js";
import { findTask, type TaskInput, taskInput, withStore } from "./lookup.js";
import { notify } from "./notify.js";
import { checkInput, type Place, placeOf } from "./operation.js";
import { engineFor, ownedTask, sessionFor, viewFor } from "./session.js";
import { summaryOf } from "./summary.js";

const PATIENCE_MS = 60_000;

export interface Cancellation {
  task: string;
  /** False if the task had succeeded. */
  cancelled: boolean;
  status: TaskStatus;
  warnings: string[];
}

async function ownOnceStopped(store: Store, place: Place, row: TaskRow, request: number): Promise<Lock> {
  const inbox = store.inbox(row);
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; ) {
    try {
      await follow(store, place, row.id);
      const answer = inbox.answerTo(request);
      if (answer && "refusal" in answer) throw failure(answer.refusal.message, answer.refusal.hint);
    } catch (error) {
      inbox.withdraw(request);
      throw error;
    }
    const lock = await store.own(row.id);
    if (lock && !isAway(store.withPrefix(row.id)[0]!)) return lock;
    lock?.release();
  }
  throw failure(
    `the process that runs task ${row.id} does not answer`,
    "if it is suspended, continue it with `fg`; it will then cancel the task",
  );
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
    const lock = await ownOnceStopped(store, place, row, request);
    try {
      const task = loadTask(store, row);
      const warnings: string[] = [];
      const wasCancelled = task.state.status === "cancelled";
      if (task.state.status !== "succeeded" && (!wasCancelled || hasUndosLeft(task.graph, task.state))) {
        const owned = await ownedTask(store, task, place);
        const session = sessionFor(owned, await viewFor(owned, warnings));
        if (!wasCancelled) warnings.push(...(await cancelOwnerless(session)));
        inbox.withdraw(request);
        warnings.push(
          ...(await rollBackCancelled(session, () => engineFor(session, owned))),
          ...(await closeWorkspace(session)),
        );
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
