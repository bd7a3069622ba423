import { startOf } from "../../plan/attempt.js";
import type { Attempt } from "../context.js";
import type { Text } from "./github.js";

const TITLE_CHARACTERS = 120;
/** Quoted, it still fits GitHub's 65,536 characters and one argument's 128 KiB. */
const LONGEST_BODY = 20_000;

/** For the pull request and for its squash commit, so that a merge by hand can keep the trailers too. */
export function describe({ action, task, runner }: Attempt): Text {
  const source = action.instructions?.trim() || task.objective.trim() || `Task ${task.task}`;
  const instructions = runner.masker.text(source);
  const title = startOf(instructions.replace(/[\p{Cc}\s]+/gu, " ").trim(), TITLE_CHARACTERS).trimEnd();
  // Quoted, so that no line of it can pass for a trailer.
  const quoted = startOf(instructions, LONGEST_BODY)
    .split(/\r\n?|\n/)
    .map((line) => `> ${line.replace(/[^\P{Cc}\t]/gu, "")}`.trimEnd());
  const environment = task.settings.delivery?.environment;
  const paragraphs = [
    instructions !== title && quoted.join("\n"),
    environment && `For the environment ${JSON.stringify(environment)}.`,
    `Horde-Task: ${task.task}\nHorde-Plan: ${task.planHash}`,
  ];
  return { title, body: `${paragraphs.filter(Boolean).join("\n\n")}\n` };
}
