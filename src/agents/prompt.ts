import { writeFileSync } from "node:fs";
import type { Masker } from "../process/masking.js";
import type { AgentRequest } from "./agent.js";
import { guidesOf } from "./guides.js";

export const promptAsSent = (guides: string, prompt: string, masker: Masker): string =>
  masker.text(guides + prompt);

/** Returns the file to give the agent as standard input. It is also the record of what was sent. */
export function writePrompt({ prompt, cwd, runner, plain }: AgentRequest): string {
  const file = runner.file(plain?.isFollowUp ? "followUp" : "prompt");
  writeFileSync(file, promptAsSent(plain ? "" : guidesOf(cwd), prompt, runner.masker));
  return file;
}
