import type { Env } from "../../process/environment.js";
import { failureOf, withoutTrailingNewlines } from "../command.js";
import type { Attempt } from "../context.js";
import type { ToolOutcome } from "./outcome.js";

/** `input` goes through a pipe and into no file, since it may hold secrets. */
export async function runToolProgram(
  attempt: Attempt,
  call: { argv: string[]; cwd: string; env: Env; input?: string },
): Promise<ToolOutcome> {
  const { input, ...invocation } = call;
  const exit = await attempt.runner.run({ ...invocation, onInput: (stream) => stream.end(input ?? "") });
  const program = `the tool ${attempt.action.tool}`;
  const tooLarge = exit.overflowed.includes("stdout")
    ? `${program} printed more than 8 MiB; have it write to a file, or print less`
    : undefined;
  return {
    content: withoutTrailingNewlines(exit.stdout),
    error: failureOf(attempt, program, exit) ?? tooLarge,
  };
}
