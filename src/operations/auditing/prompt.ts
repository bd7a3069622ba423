import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Archive } from "../../audit/archive.js";
import type { RecordedAttempt } from "../../audit/record.js";
import { plannedStep } from "../../plan/copies.js";
import { asText, outline } from "../../plan/expr.js";
import { isAction, type Plan } from "../../plan/plan.js";
import { FILES } from "../../process/files.js";
import { evidenceFolder } from "../evidence.js";

export interface PromptEvidence {
  /** `sent`: exactly what the agent got. `plan`: the step's pinned instructions or command, with other steps' outputs left open. */
  source: "sent" | "plan";
  text: string;
}

/** What was sent is a log, so only the machine that ran the task has it. */
export function promptOf(
  { store }: Archive,
  task: string,
  plan: Plan,
  attempt: RecordedAttempt,
): PromptEvidence | null {
  const file = join(
    evidenceFolder(store, task, attempt.step, { number: attempt.attempt, origin: attempt.origin }),
    FILES.prompt,
  );
  if (existsSync(file)) return { source: "sent", text: readFileSync(file, "utf8") };
  const step = plannedStep(plan, attempt.step);
  const pinned = step && isAction(step) ? (step.do.with.instructions ?? step.do.with.command) : undefined;
  return pinned === undefined ? null : { source: "plan", text: asText(outline(pinned)) };
}
