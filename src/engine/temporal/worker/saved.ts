/** A worker's own note of each attempt that it has begun, for when it is killed and started again. */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AttemptId, Checkpoint } from "../../../plan/attempt.js";
import { stepSlug } from "../../../workspace/names.js";

export interface Saved {
  run: string;
  id: AttemptId;
  checkpoint: Checkpoint;
}

const folderIn = (taskFolder: string): string => join(taskFolder, "open");

const fileOf = (taskFolder: string, { step, attempt }: AttemptId): string =>
  join(folderIn(taskFolder), `${stepSlug(step)}.${attempt}.json`);

export function save(taskFolder: string, saved: Saved): void {
  const file = fileOf(taskFolder, saved.id);
  mkdirSync(folderIn(taskFolder), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(saved), { flush: saved.checkpoint.answer !== undefined });
  renameSync(`${file}.new`, file);
}

function read(file: string): Saved | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // There is none, or the machine lost power as it was written.
    return undefined;
  }
}

export const savedFor = (taskFolder: string, id: AttemptId): Saved | undefined =>
  read(fileOf(taskFolder, id));

export function savedIn(taskFolder: string): Saved[] {
  const folder = folderIn(taskFolder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.flatMap((name) => (name.endsWith(".json") && read(join(folder, name))) || []);
}

export function discard(taskFolder: string, id: AttemptId): void {
  rmSync(fileOf(taskFolder, id), { force: true });
}
