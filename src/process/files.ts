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

/** Removes an attempt's `$HORDE_OUTPUT`, the one file in its folder that is not masked. */
export function discardOutputFile(directory: string): void {
  const file = join(directory, FILES.outputs);
  // Mostly there is none, which `rmSync` would find out by way of an error.
  if (lstatSync(file, { throwIfNoEntry: false })) rmSync(file, { recursive: true, force: true });
}
