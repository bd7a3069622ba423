import * as z from "zod/mini";
import { quote, Refusal, someOf } from "../plan/refusal.js";
import { Store, type TaskRow } from "../store/store.js";
import { type Place, placeKeys } from "./operation.js";
import { throwWithCause } from "./system-faults.js";

/** `task` is an id, the start of one, or `last`. */
export const taskKeys = { ...placeKeys, task: z.string().check(z.minLength(1)) };
export const taskInput = z.strictObject(taskKeys);
export type TaskInput = z.infer<typeof taskInput>;

export async function withStore<T>(
  place: Place,
  work: (store: Store) => T | Promise<T>,
  options?: { isThorough: boolean },
): Promise<T> {
  let store: Store | undefined;
  try {
    store = new Store(place.dataDir, options);
    return await work(store);
  } catch (error) {
    store?.refuseIfGone();
    return throwWithCause(error, place);
  } finally {
    store?.close();
  }
}

/** Inside a repository, `last` is that repository's last task. */
export function findTask(store: Store, place: Place, name: string): TaskRow {
  if (name === "last") {
    const last = store.latest(place.inRepository ? place.repo : undefined);
    if (last) return last;
    throw new Refusal(
      `no task has run${place.inRepository ? ` in ${place.repo}` : ""} yet`,
      "start one with `horde run`, or give an id from `horde list`",
    );
  }
  const matches = store.withPrefix(name.replace(/^horde\/(?=.)/, ""));
  if (matches.length === 1) return matches[0]!;
  if (matches.length === 0) throw new Refusal(`no task's id starts with ${quote(name)}`, "see `horde list`");
  throw new Refusal(
    `several tasks start with ${quote(name)}: ${someOf(
      matches.map(({ id }) => id),
      3,
    )}`,
    "give more of the id",
  );
}

/** A stored plan's hash, from all or the start of it. */
export function findPlanHash(store: Store, name: string): string | undefined {
  const matches = store.planHashes(name.startsWith("sha256:") ? name : `sha256:${name}`);
  if (matches.length <= 1) return matches[0];
  throw new Refusal(`several plans start with ${quote(name)}`, "give more of the hash");
}
