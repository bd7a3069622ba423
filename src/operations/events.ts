import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { noticeIn } from "../engine/notice.js";
import type { Fact } from "../scheduler/events.js";
import type { StoredEvent } from "../store/journal.js";
import { findFollowed, follow } from "./follow.js";
import { unixSeconds } from "./inspect.js";
import { taskKeys, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";
import { type Summary, summaryOf } from "./summary.js";
import { readTask } from "./task-view.js";

export const EVENTS_PER_PAGE = 1000;
const POLL_MS = 250;

type Shaped<F> = F extends Fact ? { kind: F["kind"]; data: Omit<F, "kind"> } : never;

/** `created` is in Unix seconds. */
export type TaskEvent = { seq: number; task: string; created: number } & Shaped<Fact>;

export function taskEvent(task: string, { seq, kind, at, ...data }: StoredEvent): TaskEvent {
  return { seq, task, kind, data, created: unixSeconds(at) } as TaskEvent;
}

const eventsKeys = { ...taskKeys, after: z.optional(z.int().check(z.gte(0))) };
export const eventsInput = z.strictObject(eventsKeys);
export type EventsInput = z.infer<typeof eventsInput>;

/** Up to 1,000 events whose `seq` is above `after`. */
export async function events(raw: EventsInput): Promise<TaskEvent[]> {
  const input = checkInput(eventsInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = await findFollowed(store, place, input.task);
    return store
      .journal(row)
      .read(input.after, EVENTS_PER_PAGE)
      .map((event) => taskEvent(row.id, event));
  });
}

const watchInput = z.strictObject({
  ...eventsKeys,
  intervalMs: z.optional(z.int().check(z.gte(1), z.lte(60_000))),
  timeoutSecs: z.optional(z.number().check(z.gte(0))),
});
export type WatchInput = z.infer<typeof watchInput>;

/** Passes on events until the task stops or time runs out, which leaves the summary's status `running`. */
export async function watch(
  raw: WatchInput,
  onEvent: (event: TaskEvent) => void,
  onWarning?: (message: string) => void,
): Promise<Summary> {
  const input = checkInput(watchInput, raw);
  const place = placeOf(input);
  const deadline = Date.now() + (input.timeoutSecs ?? Infinity) * 1000;
  return withStore(place, async (store) => {
    const row = await findFollowed(store, place, input.task);
    const journal = store.journal(row);
    let told: string | undefined;
    for (
      let after = input.after ?? 0;
      ;
      await sleep(Math.min(input.intervalMs ?? POLL_MS, Math.max(0, deadline - Date.now())))
    ) {
      const isOver =
        !(store.hasOwner(row.id) || (await follow(store, place, row.id))) || Date.now() >= deadline;
      const notice = noticeIn(store.taskFolder(row.id));
      if (notice && notice !== told && !isOver) onWarning?.(notice);
      told = notice;
      for (const event of journal.read(after)) {
        after = event.seq;
        onEvent(taskEvent(row.id, event));
      }
      if (isOver) return summaryOf(store, readTask(store, row));
    }
  });
}
