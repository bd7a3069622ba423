import { postNotice } from "../engine/notice.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import type { Store, TaskRow } from "../store/store.js";
import { isAway } from "../store/task-row.js";
import { findTask } from "./lookup.js";
import type { Place } from "./operation.js";

/** One command may look at a task several times. */
const RETRY_MS = 5000;
const LEAVING_MS = 5000;
const unreachedAt = new Map<string, number>();

/** If the task runs on Temporal and nobody here follows it, starts a process that does. Returns whether it runs there. */
export async function follow(store: Store, place: Place, id: string): Promise<boolean> {
  const isAwayNow = (): boolean => isAway(store.withPrefix(id)[0]!);
  if (!isAwayNow()) return false;
  if (!store.hasOwner(id) && isAwayNow())
    await (await import("./background.js")).startOwner(store, place, id, true);
  return true;
}

/** As `findTask`, with a journal that is up to date. */
export async function findFollowed(store: Store, place: Place, name: string): Promise<TaskRow> {
  const row = findTask(store, place, name);
  if (!isAway(row)) return row;
  await follow(store, place, row.id);
  // A follower that found the task ended is about to leave, and would pass for the owner of a running one.
  if (!isAway(findTask(store, place, row.id))) (await store.own(row.id, LEAVING_MS))?.release();
  return findTask(store, place, row.id);
}

/** What is known is shown also while Temporal is away, with the cause as a notice. */
export async function findForViewing(store: Store, place: Place, name: string): Promise<TaskRow> {
  const row = findTask(store, place, name);
  if (!isAway(row) || Date.now() - (unreachedAt.get(row.id) ?? 0) < RETRY_MS) return row;
  return findFollowed(store, place, row.id).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    unreachedAt.set(row.id, Date.now());
    postNotice(store.taskFolder(row.id), `this may be out of date: ${messageOf(error)}`);
    return row;
  });
}
