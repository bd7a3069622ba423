import { OUTPUT_LIMIT } from "../process/capture.js";
import { pick } from "../process/environment.js";
import type { Exit } from "../process/runner.js";
import type { Executor } from "../settings/executor.js";
import type { Agent } from "./agent.js";
import { missingKey } from "./auth.js";
import { unenforceableCap } from "./cost-cap.js";
import { describeExit } from "./failure.js";
import { writePrompt } from "./prompt.js";

const secretNames = ({ api_key_env }: Executor): string[] => (api_key_env ? [api_key_env] : []);

function errorOf(program: string, exit: Exit): string | undefined {
  if (exit.fault) return describeExit(program, exit.fault, exit);
  if (!exit.overflowed.includes("stdout")) return undefined;
  return `${program} replied with more than ${OUTPUT_LIMIT / 2 ** 20} MiB; have it print its progress to stderr and only its reply to stdout`;
}

/** Any program: the prompt on its standard input, the reply on its standard output. */
export const command: Agent = {
  secretNames,

  unmet(executor, hostEnv) {
    if (!executor.program) {
      return {
        message: `provider "${executor.provider}" has kind "command" but no program`,
        hint: `set program in [providers.${executor.provider}]`,
      };
    }
    const key = executor.api_key_env ? missingKey(executor, executor.api_key_env, hostEnv) : undefined;
    return key ?? unenforceableCap(executor);
  },

  async run(request) {
    const { executor, hostEnv, cwd, runner } = request;
    const { program = "", args = [], model, role } = executor;
    const exit = await runner.run({
      argv: [program, ...args],
      cwd,
      env: {
        ...request.env,
        ...pick(hostEnv, secretNames(executor)),
        HORDE_ROLE: role,
        HORDE_MODEL: model ?? "",
      },
      stdin: writePrompt(request),
    });
    return { text: exit.stdout, error: errorOf(program, exit), model };
  },
};
