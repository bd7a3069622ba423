import { Refusal } from "../../plan/refusal.js";
import { undoneForTask } from "../../scheduler/rollback.js";
import type { TaskState } from "../../scheduler/state.js";

/** Refuses a task to which a person may not add steps now. */
export function checkRevisable(state: TaskState): void {
  if (state.status === "cancelled" || state.isRollingBack)
    throw new Refusal("the task is cancelled", "resume it first, or start a new one");
  if (state.status === "running" && undoneForTask(state).length > 0)
    throw new Refusal("the task is undoing its steps", "add steps once it has ended, or resume it first");
}
