import { setTimeout as sleep } from "node:timers/promises";
import type { TaskRow } from "../../store/task-row.js";
import { EVENTS_PER_PAGE, type TaskEvent, taskEvent } from "../events.js";
import { follow } from "../follow.js";
import type { Site } from "./site.js";

const POLL_MS = 100;

/** A task's events until it has no process. Each look yields, if only an empty page, so that a reader who has gone is noticed. */
export async function* eventsOf(
  { store, place }: Site,
  row: TaskRow,
  after: number,
): AsyncGenerator<TaskEvent[]> {
  const journal = store.journal(row);
  for (let seen = after; ; ) {
    const isOver = !store.hasOwner(row.id) && !(await follow(store, place, row.id));
    const page = journal.read(seen, EVENTS_PER_PAGE);
    seen = page.at(-1)?.seq ?? seen;
    yield page.map((event) => taskEvent(row.id, event));
    if (page.length === EVENTS_PER_PAGE) continue;
    if (isOver) return;
    await sleep(POLL_MS);
  }
}
