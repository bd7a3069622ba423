import { type AttemptId, startOf } from "../plan/attempt.js";

const SUBJECT_WIDTH = 72;
const LONGEST_BODY = 4000;

export interface Provenance {
  task: string;
  planHash: string;
  objective: string;
}

const oneLine = (text: string): string => text.replace(/[\p{Cc}\s]+/gu, " ").trim();

/** An id that would not survive as a trailer's value is written as a JSON string. */
const trailerValue = (id: string): string =>
  oneLine(id) === id && !id.startsWith('"') ? id : JSON.stringify(id);

/** `report` is the agent's own account of its work. */
export function commitMessage(
  { task, planHash, objective }: Provenance,
  attempts: readonly AttemptId[],
  report = "",
): string {
  const topic = oneLine(objective.trimStart().split("\n", 1)[0]!);
  const subject = [oneLine(attempts.map(({ step }) => step).join(", ")) || "step", topic]
    .filter(Boolean)
    .join(": ");
  // Quoted, so that no line of it can pass for a trailer, a comment or the start of a patch.
  const lines = startOf(report.trim(), LONGEST_BODY).split(/\r\n?|\n/);
  const body = lines.map((line) => `> ${line.replace(/[^\P{Cc}\t]/gu, "")}`.trimEnd()).join("\n");
  const trailers = [
    `Horde-Task: ${task}`,
    `Horde-Plan: ${planHash}`,
    ...attempts.flatMap(({ step, attempt }) => [
      `Horde-Step: ${trailerValue(step)}`,
      `Horde-Attempt: ${attempt}`,
    ]),
  ];
  const title = subject.length > SUBJECT_WIDTH ? `${startOf(subject, SUBJECT_WIDTH - 3)}...` : subject;
  return `${[title.replace(/^[-#]+/, "step $&"), ...(report.trim() ? [body] : []), trailers.join("\n")].join("\n\n")}\n`;
}
