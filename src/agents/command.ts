import { OVER_LIMIT } from "../process/capture.js";
import type { Exit } from "../process/runner.js";
import type { Agent } from "./agent.js";
import { describeExit } from "./failure.js";
import { programEnv, secretNames, unmetProgram } from "./own-program.js";
import { writePrompt } from "./prompt.js";

/** From sysexits.h: try again later. */
const EX_TEMPFAIL = 75;

function errorOf(program: string, exit: Exit): string | undefined {
  if (exit.fault) return describeExit(program, exit.fault, exit);
  if (!exit.overflowed.includes("stdout")) return undefined;
  return `${program} replied with ${OVER_LIMIT}; have it print its progress to stderr and only its reply to stdout`;
}

/** Any program: the prompt on its standard input, the reply on its standard output. */
export const command: Agent = {
  secretNames,
  unmet: unmetProgram,
  meters: () => ({ cost: false, tokens: false }),

  async run(request) {
    const { executor, cwd, runner } = request;
    const { program = "", args = [], model } = executor;
    const exit = await runner.run({
      argv: [program, ...args],
      cwd,
      env: { ...programEnv(request), ...(request.session && { HORDE_SESSION: request.session }) },
      stdin: writePrompt(request),
    });
    return {
      text: exit.stdout,
      error: errorOf(program, exit),
      model,
      unavailable: exit.code === EX_TEMPFAIL ? {} : undefined,
    };
  },
};
