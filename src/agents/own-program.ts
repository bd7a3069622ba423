// What the kinds share whose program the user names.
import { type Env, pick } from "../process/environment.js";
import type { Executor } from "../settings/executor.js";
import type { AgentRequest, Unmet } from "./agent.js";
import { missingKey } from "./auth.js";
import { unenforceableCap } from "./cost-cap.js";

export const secretNames = ({ api_key_env }: Executor): string[] => (api_key_env ? [api_key_env] : []);

export function unmetProgram(executor: Executor, hostEnv: NodeJS.ProcessEnv): Unmet | undefined {
  if (!executor.program) {
    return {
      message: `provider "${executor.provider}" has kind "${executor.kind}" but no program`,
      hint: `set program in [providers.${executor.provider}]`,
    };
  }
  const key = executor.api_key_env ? missingKey(executor, executor.api_key_env, hostEnv) : undefined;
  return key ?? unenforceableCap(executor);
}

export function programEnv({ executor, env, hostEnv }: AgentRequest): Env {
  return {
    ...env,
    ...pick(hostEnv, secretNames(executor)),
    HORDE_ROLE: executor.role,
    HORDE_MODEL: executor.model ?? "",
  };
}
