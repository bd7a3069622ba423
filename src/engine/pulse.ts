/** A file that an owner keeps touching, so that the time up to its death can still be charged to the budget. */
import { statSync, writeFile } from "node:fs";
import { join } from "node:path";

const PULSE_MS = 500;
const fileIn = (directory: string): string => join(directory, "pulse");

/** Returns the function that stops it. A missed beat costs only precision. */
export function startPulse(directory: string): () => void {
  const timer = setInterval(() => writeFile(fileIn(directory), ".", () => {}), PULSE_MS);
  return () => clearInterval(timer);
}

export function lastPulse(directory: string): number {
  return Math.floor(statSync(fileIn(directory), { throwIfNoEntry: false })?.mtimeMs ?? 0);
}
