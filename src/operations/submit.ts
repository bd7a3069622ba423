import { startOwner } from "./background.js";
import { type Announcement, announce } from "./drive.js";
import { withStore } from "./lookup.js";
import { checkInput } from "./operation.js";
import type { Prepared, RunInput } from "./prepare.js";
import { prepare, runInput } from "./prepare.js";
import { createTask } from "./run.js";

export type Submitted = { id: string } & Omit<Announcement, "task">;

/** Like `run`, in a background process that outlives the caller. */
export async function submit(raw: RunInput): Promise<Submitted> {
  return submitPrepared(await prepare(checkInput(runInput, raw)));
}

export function submitPrepared(prepared: Prepared): Promise<Submitted> {
  return withStore(prepared.place, async (store) => {
    const { task: id, ...announcement } = announce(createTask(store, prepared), prepared.notices);
    await startOwner(store, prepared.place, id);
    return { id, ...announcement };
  });
}
