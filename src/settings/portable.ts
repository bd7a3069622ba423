/** On Temporal, what a task's settings decide, and what each worker's own do. */
import type { Settings } from "./schema.js";

const OF_THE_TASK = [
  "autonomy",
  "timeout_seconds",
  "step_budget_seconds",
  "max_tool_rounds",
  "max_identical_tool_calls",
  "tool_event_bytes",
  "allow_commands",
  "protect",
  "workspace",
  "fallbacks",
  "pinned_skills",
  "delivery",
] as const;

/** Providers, and all else that says how a machine gets at a secret, stay behind. */
export function portableSettings(settings: Settings): Partial<Settings> {
  const roles = Object.entries(settings.executors).map(([role, { step_budget_seconds }]) => [
    role,
    { step_budget_seconds },
  ]);
  return {
    ...Object.fromEntries(OF_THE_TASK.map((key) => [key, settings[key]])),
    delivery: settings.delivery && { ...settings.delivery, program: undefined },
    executors: Object.fromEntries(roles),
  };
}

/** A worker that allows no commands runs none for any task. */
export function onWorker(task: Partial<Settings>, own: Settings): Settings {
  const roles = Object.keys({ ...task.executors, ...own.executors }).map((role) => [
    role,
    { ...own.executors[role], step_budget_seconds: task.executors?.[role]?.step_budget_seconds },
  ]);
  return {
    ...own,
    ...Object.fromEntries(OF_THE_TASK.map((key) => [key, task[key]])),
    allow_commands: own.allow_commands && task.allow_commands === true,
    delivery: { ...task.delivery, program: own.delivery?.program },
    executors: Object.fromEntries(roles),
  };
}
