import type { AttemptRecord } from "../plan/attempt.js";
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
