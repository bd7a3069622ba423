import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { AttemptRecord } from "../plan/attempt.js";
import { FILES } from "../process/files.js";
import { attemptFolder } from "../steps/context.js";
import type { Store } from "../store/store.js";

/** Where an attempt's log and prompt are. Reused work has them in the task that did it. */
export function evidenceFolder(
  store: Store,
  task: string,
  step: string,
  { number, origin }: Pick<AttemptRecord, "number" | "origin">,
): string {
  return attemptFolder(store.taskFolder(origin?.task ?? task), { step, attempt: origin?.attempt ?? number });
}

const LONGEST_TRACE = 4 * 2 ** 20;

/** An attempt's prompts and log as one text. A part that is too long for that is named by its file. */
export function traceOf(store: Store, task: string, step: string, attempt: AttemptRecord): string {
  const folder = evidenceFolder(store, task, step, attempt);
  const parts = { prompt: FILES.prompt, "follow-up": FILES.followUp, log: FILES.log };
  return Object.entries(parts)
    .map(([title, name]) => {
      const file = join(folder, name);
      const size = statSync(file, { throwIfNoEntry: false })?.size;
      return size
        ? `--- ${title}\n${size > LONGEST_TRACE ? `see ${file}` : readFileSync(file, "utf8").trimEnd()}\n`
        : "";
    })
    .join("");
}
