import { setTimeout as sleep } from "node:timers/promises";
import { valueIn } from "../engine/coordination/teamwork.js";
import type { Json } from "../plan/plan.js";
import { failure } from "../plan/refusal.js";
import type { Request } from "../store/inbox.js";
import type { Store, TaskRow } from "../store/store.js";

const PATIENCE_MS = 60_000;
const LOOKS_BETWEEN_OWNER_CHECKS = 25;

/** Posts a request and waits for its answer. Whenever the task has no owner, `withoutOwner` is called to get it answered. */
export async function askOwner(
  store: Store,
  row: TaskRow,
  request: Request,
  withoutOwner: () => Promise<void>,
): Promise<Json> {
  const inbox = store.inbox(row);
  const id = inbox.post(request);
  try {
    for (
      let [looks, deadline] = [0, Date.now() + PATIENCE_MS];
      Date.now() < deadline;
      await sleep(looks++ < 50 ? 1 : 10)
    ) {
      if (looks % LOOKS_BETWEEN_OWNER_CHECKS === 0 && !inbox.answerTo(id) && !store.hasOwner(row.id))
        await withoutOwner();
      const answer = inbox.answerTo(id);
      if (answer) return valueIn(answer);
    }
    throw failure(
      `the process that runs task ${row.id} does not answer`,
      "if it is suspended, continue it with `fg`, then try again",
    );
  } finally {
    inbox.withdraw(id);
  }
}
