import { answerRequests } from "../engine/coordination/requests.js";
import { windUp } from "../engine/recover.js";
import type { Json } from "../plan/plan.js";
import { isTerminal } from "../scheduler/state.js";
import type { Request } from "../store/inbox.js";
import { loadTask } from "../store/stored-task.js";
import { askOwner } from "./ask-owner.js";
import { startOwner } from "./background.js";
import { follow } from "./follow.js";
import { findTask, type TaskInput, withStore } from "./lookup.js";
import { placeOf } from "./operation.js";
import { engineFor, ownedTask, sessionFor } from "./session.js";

/** Has a person's request carried out, by the task's owner or else here. The task then goes on in the background. */
export async function steer<T>(
  input: TaskInput,
  request: (repo: string, env: NodeJS.ProcessEnv) => Request | Promise<Request>,
): Promise<{ task: string } & T> {
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    let mustGoOn = false;
    const answerHere = async (): Promise<void> => {
      if (await follow(store, place, row.id)) return;
      const lock = await store.own(row.id, 0);
      if (!lock) return;
      try {
        const task = loadTask(store, row);
        if (task.submission.temporal && task.state.status === "running") return;
        const before = task.seq;
        const owned = await ownedTask(store, task, place);
        const session = sessionFor(owned);
        // An answer must not be on record for a task that then cannot go on.
        if (task.submission.temporal) await (await engineFor(session, owned)).close?.();
        session.noteDeathFirst();
        answerRequests(session);
        if (task.state.status === "cancelled") await windUp(session, undefined);
        mustGoOn = task.seq > before && !isTerminal(task.state.status);
      } finally {
        lock.release();
      }
    };
    try {
      return {
        task: row.id,
        ...((await askOwner(store, row, await request(row.repo, place.env), answerHere)) as Record<
          string,
          Json
        > as T),
      };
    } finally {
      // Also after a refusal: what was answered here may have been someone else's request.
      if (mustGoOn) await startOwner(store, place, row.id);
    }
  });
}
