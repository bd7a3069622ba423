import type { Env } from "../process/environment.js";
import { stopFamily } from "../process/stop.js";

/** Marks an owner's git calls, which outlive it if it is killed. */
export const gitMarker = (task: string): Env => ({ HORDE_GIT_FOR: task });

export function stopOrphanedGit(task: string): Promise<void> {
  return stopFamily({ marker: `HORDE_GIT_FOR=${task}` });
}
