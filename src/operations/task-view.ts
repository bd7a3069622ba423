import type { Store, TaskRow } from "../store/store.js";
import { loadTask, type StoredTask } from "../store/stored-task.js";
import { findForViewing } from "./follow.js";
import { type TaskInput, taskInput, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";

/** The task as a reader sees it: without a live owner, nothing in it is running. */
export function readTask(store: Store, row: TaskRow): StoredTask {
  // Asked first: an owner writes its last event before it lets go.
  const hasOwner = store.hasOwner(row.id);
  const task = loadTask(store, row);
  if (task.state.status === "running" && !task.submission.temporal && !hasOwner && !store.hasOwner(row.id))
    task.state.status = "interrupted";
  return task;
}

/** Makes an operation of a view of one task. */
export function taskView<T>(
  view: (store: Store, task: StoredTask, env: NodeJS.ProcessEnv) => T,
): (input: TaskInput) => Promise<Awaited<T>> {
  return async (raw): Promise<Awaited<T>> => {
    const input = checkInput(taskInput, raw);
    const place = placeOf(input);
    return await withStore(place, async (store) =>
      view(store, readTask(store, await findForViewing(store, place, input.task)), place.env),
    );
  };
}
