/** A call has one answer, so what streams or waits on the command line is given an end here. */

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { events, eventsInput } from "./events.js";
import { findFollowed } from "./follow.js";
import { logsInput, logTail } from "./logs.js";
import { type TaskInput, withStore } from "./lookup.js";
import { placeOf } from "./operation.js";
import { offer } from "./registry-arguments.js";
import { type Driving, startDetached } from "./registry-detached.js";
import type { Loaded } from "./registry-entry.js";
import { summary } from "./summary.js";

/** MCP clients commonly give up after a minute. */
const WAIT_SECONDS = 30;
const POLL_MS = 20;
const LOG_BYTES = 64 * 1024;

const waitKeys = { timeoutSecs: z.optional(z.number().check(z.gte(0), z.lte(86_400))) };

/** Waits for the task to stop, and returns it by its id, since `last` may mean another by then. */
function waitFor(input: TaskInput, seconds = WAIT_SECONDS, signal?: AbortSignal): Promise<TaskInput> {
  const place = placeOf(input);
  const deadline = Date.now() + seconds * 1000;
  return withStore(place, async (store) => {
    const { id } = await findFollowed(store, place, input.task);
    while (store.hasOwner(id) && Date.now() < deadline && !signal?.aborted) await sleep(POLL_MS);
    return { ...input, task: id };
  });
}

export const boundedWatch = (): Loaded =>
  offer(z.extend(eventsInput, waitKeys), async ({ timeoutSecs, after, ...input }, { signal }) => {
    const task = await waitFor(input, timeoutSecs, signal);
    return { summary: await summary(task), events: await events({ ...task, after }) };
  });

export const boundedDriving = (name: Driving, schema: z.ZodMiniObject): Loaded =>
  offer(z.extend(schema, waitKeys), async ({ timeoutSecs, ...input }, { env, dataDir, signal }) => {
    const task = await startDetached(name, input, env);
    return summary(await waitFor({ task, env, dataDir }, timeoutSecs as number | undefined, signal));
  });

export const boundedLogs = (): Loaded =>
  offer(
    z.extend(logsInput, { maxBytes: z.optional(z.int().check(z.gte(1), z.lte(8 * 1024 * 1024))) }),
    ({ maxBytes = LOG_BYTES, ...input }) => logTail(input, maxBytes),
    ["follow"],
  );
