import * as z from "zod/mini";
import type { TaskStatus } from "../scheduler/state.js";
import { withStore } from "./lookup.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";

export const listInput = z.strictObject({ ...placeKeys, limit: z.optional(z.int().check(z.gte(1))) });
export type ListInput = z.infer<typeof listInput>;

export interface ListedTask {
  id: string;
  objective: string;
  repo: string;
  template: string;
  status: TaskStatus;
  plan_hash: string;
  /** Unix seconds. */
  created: number;
}

/** What `list` returns, as JSON text. */
export async function listAsJson(raw: ListInput = {}): Promise<string> {
  const input = checkInput(listInput, raw);
  const place = placeOf(input);
  return withStore(place, (store) =>
    store.listing({ repo: input.repo === undefined ? undefined : place.repo, limit: input.limit }),
  );
}

/** Newest first. With `repo`, only that repository's tasks. */
export async function list(raw: ListInput = {}): Promise<ListedTask[]> {
  return JSON.parse(await listAsJson(raw));
}
