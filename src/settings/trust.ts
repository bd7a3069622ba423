import { pathFault } from "../plan/paths.js";
import { executorOf } from "./executor.js";
import type { Settings, SettingsFile } from "./schema.js";

export interface Overreach {
  path: string[];
  /** Continues "a repository's settings may not". */
  what: string;
}

const DELIVERY_TARGETS = [
  "repository",
  "program",
  "merge",
  "deploy_workflow",
  "health_url",
  "checks_wait_seconds",
  "poll_seconds",
] as const;
const NOTIFY_TARGETS = ["webhook", "webhook_env", "command"] as const;

/**
 * What a repository's file asks for beyond the user's own settings. A cloned repository must not
 * choose which program gets the user's keys, where work is sent, or how much runs at once.
 */
export function overreach(file: SettingsFile, user: Settings): Overreach[] {
  const found: Overreach[] = [];
  const refuse = (condition: unknown, what: string, ...path: string[]): void =>
    void (condition && found.push({ path, what }));
  const differs = (a: unknown, b: unknown): boolean =>
    a !== undefined && JSON.stringify(a) !== JSON.stringify(b ?? false);

  refuse(file.providers, "set providers", "providers");
  refuse(file.temporal, "say how to reach Temporal", "temporal");
  refuse(file.pass_env, "pass on environment variables", "pass_env");
  refuse(
    (file.concurrency ?? 0) > user.concurrency,
    `raise concurrency above ${user.concurrency}`,
    "concurrency",
  );
  refuse(
    (file.limits?.workers ?? 0) > (user.limits.workers ?? Infinity),
    "raise limits.workers",
    "limits",
    "workers",
  );
  refuse(file.autonomy && user.autonomy === false, "turn autonomy on", "autonomy");
  refuse(file.allow_commands && !user.allow_commands, "turn commands on", "allow_commands");
  refuse(file.delivery?.enabled && !user.delivery?.enabled, "turn delivery on", "delivery", "enabled");
  for (const key of DELIVERY_TARGETS)
    refuse(differs(file.delivery?.[key], user.delivery?.[key]), `change delivery.${key}`, "delivery", key);
  for (const key of NOTIFY_TARGETS)
    refuse(differs(file.notify?.[key], user.notify?.[key]), `change notify.${key}`, "notify", key);
  for (const [role, executor] of Object.entries(file.executors ?? {})) {
    refuse(executor.program, "choose a role's program", "executors", role, "program");
    refuse(
      executor.network && !executorOf(user, role).network,
      "turn the network on",
      "executors",
      role,
      "network",
    );
  }
  for (const [skill, folder] of Object.entries(file.skills ?? {}))
    refuse(pathFault(folder), "use skills outside it", "skills", skill);
  return found;
}
