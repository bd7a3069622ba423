import { AGENTS } from "../agents/registry.js";
import { pick, proxyPasswords } from "../process/environment.js";
import { Masker } from "../process/masking.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";
import { GITHUB_TOKENS } from "./delivery/access.js";

/** Hides every secret that a step of this task could be given. */
export function maskerFor(settings: Settings, hostEnv: NodeJS.ProcessEnv): Masker {
  const executors = Object.keys(settings.executors).map((role) => executorOf(settings, role));
  const keys = executors.flatMap((executor) =>
    executor.kind in AGENTS ? AGENTS[executor.kind].secretNames(executor) : [],
  );
  const named = [...Object.values(settings.providers), settings.temporal].flatMap(
    (each) => each?.api_key_env ?? [],
  );
  return new Masker([
    ...Object.values(pick(hostEnv, [...keys, ...named, ...GITHUB_TOKENS, ...settings.pass_env])),
    ...proxyPasswords(hostEnv),
  ]);
}
