/** A full disk is no step's fault and no worktree's, so it must stop the task and not be recorded as a failure. */
import { statfsSync } from "node:fs";
import { Refusal } from "../plan/refusal.js";

/** A write that fails gives back what it had taken, so a full disk seldom shows none free. */
const LEAST_BYTES = 256 * 1024;

export class NoRoom extends Refusal {
  constructor(cause: string) {
    super(cause, "make room on that disk; a task that was running can then be resumed", "failed");
  }
}

function isFull(folder: string): boolean {
  try {
    const { blocks, bavail, bsize, files, ffree } = statfsSync(folder);
    // Some file systems report no sizes at all.
    return (blocks > 0 && bavail * bsize < LEAST_BYTES) || (files > 0 && ffree === 0);
  } catch {
    // A folder that is gone is another fault.
    return false;
  }
}

/** For when something has failed without saying why. */
export function refuseIfFull(folders: readonly string[]): void {
  const full = folders.find(isFull);
  if (full !== undefined) throw new NoRoom(`no space is left on the disk that holds ${full}`);
}
