import { startOwner } from "./background.js";
import { type Announcement, announce } from "./drive.js";
import { withStore } from "./lookup.js";
import { checkInput } from "./operation.js";
import { createTask, prepare, type RunInput, runInput } from "./run.js";

export type Submitted = { id: string } & Omit<Announcement, "task">;

/** Like `run`, in a background process that outlives the caller. */
export async function submit(raw: RunInput): Promise<Submitted> {
  const prepared = await prepare(checkInput(runInput, raw));
  return withStore(prepared.place, async (store) => {
    const { task: id, ...announcement } = announce(createTask(store, prepared), prepared.notices);
    await startOwner(store, prepared.place, id);
    return { id, ...announcement };
  });
}
