import { Refusal } from "../../plan/refusal.js";
import { endpointOf } from "./endpoint.js";
import type { WorktreeTool } from "./tool.js";

const KEPT_AT_EACH_END = 8000;

/** The runner has masked it already. */
function bounded(text: string): string {
  const omitted = text.length - 2 * KEPT_AT_EACH_END;
  if (omitted <= 0) return text;
  return `${text.slice(0, KEPT_AT_EACH_END)}\n[... ${omitted} characters left out ...]\n${text.slice(-KEPT_AT_EACH_END)}`;
}

export const commandTool: WorktreeTool<{ argv: string[] }> = {
  description:
    "Runs a program in the worktree, with no input, and waits for it. What it leaves running is stopped. Changes outside the step's scope fail the step.",
  parameters: {
    argv: {
      type: "array",
      items: { type: "string" },
      description: 'The program and its arguments. For a shell line: ["sh", "-c", "..."]',
    },
  },
  async run({ argv }, { runner, cwd, env, executor }) {
    if (argv.length === 0) throw new Refusal("argv is empty", "name a program");
    const { keyName } = endpointOf(executor);
    // Blanked even where `pass_env` names it.
    const exit = await runner.run({ argv, cwd, env: { ...env, ...(keyName && { [keyName]: "" }) } });
    return {
      exit_code: exit.code,
      stdout: bounded(exit.stdout),
      stderr: bounded(exit.stderr),
      ...(exit.overflowed.length > 0 && { truncated: true, end_of_output: exit.tail }),
      ...(exit.code === null && { error: `${argv[0]} ${exit.fault}` }),
    };
  },
};
