import { writeFileSync } from "node:fs";
import type { AgentRequest } from "./agent.js";
import { guidesOf } from "./guides.js";

/** Returns the file to give the agent as standard input. It is also the record of what was sent. */
export function writePrompt({ prompt, cwd, runner }: AgentRequest): string {
  const file = runner.file("prompt");
  writeFileSync(file, runner.masker.text(guidesOf(cwd) + prompt));
  return file;
}
