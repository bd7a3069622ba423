import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";

/** The files in an attempt's folder. */
export const FILES = {
  log: "output.log",
  events: "events.jsonl",
  prompt: "prompt.md",
  followUp: "follow-up.md",
  outputs: "outputs.json",
  leader: "leader",
} as const;

/** For what is mostly not there, which `rmSync` would find out by way of an error. */
export function removeIfThere(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) rmSync(path, { recursive: true, force: true });
}

/** Removes an attempt's `$HORDE_OUTPUT`, the one file in its folder that is not masked. */
export const discardOutputFile = (directory: string): void => removeIfThere(join(directory, FILES.outputs));
