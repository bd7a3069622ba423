/** What a task's owner says is holding it up, for those who look at it from another process. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const fileIn = (taskFolder: string): string => join(taskFolder, "notice");

export function postNotice(taskFolder: string, text: string | undefined): void {
  if (text === undefined) rmSync(fileIn(taskFolder), { force: true });
  else writeFileSync(fileIn(taskFolder), text);
}

export function noticeIn(taskFolder: string): string | undefined {
  try {
    return readFileSync(fileIn(taskFolder), "utf8") || undefined;
  } catch {
    return undefined;
  }
}
