import type { PromptPart } from "../../plan/action.js";
import { outputsOf } from "../../plan/attempt.js";
import { asText } from "../../plan/expr.js";
import type { Attempt } from "../context.js";
import { filesFor } from "./files.js";

export const SEPARATOR = "\n\n---\n\n";

function feedbackFrom({ attempts, task }: Attempt, field: "result" | "check"): string[] {
  const failed = attempts.findLast(({ state }) => state === "failed");
  const text = failed ? asText(outputsOf(failed, task.blobs)[field] ?? "") : "";
  return text.trim() ? [`[Output from previous attempt]\n${text}\n\n[Retry with the above feedback]`] : [];
}

/** Throws a Refusal if a file cannot go into it. */
export async function promptOf(attempt: Attempt, folder: string): Promise<string> {
  const budget = { used: 0 };
  const texts: string[] = [];
  for (const part of attempt.action.prompt!) {
    if (typeof part === "string") texts.push(part);
    else
      texts.push(
        ...("files" in part ? await filesFor(part, folder, budget) : feedbackFrom(attempt, part.feedback)),
      );
  }
  return texts.join(SEPARATOR);
}

/** The first attempt's prompt, before its files exist. */
export function sketchOfPrompt(parts: PromptPart[]): string {
  return parts
    .flatMap((part) =>
      typeof part === "string" ? part : "files" in part ? `[File: ${part.files}]\n\${its content}` : [],
    )
    .join(SEPARATOR);
}
