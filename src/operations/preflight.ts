import { AGENTS } from "../agents/registry.js";
import { roleOf } from "../plan/action.js";
import { fallbackChain } from "../plan/fallbacks.js";
import { fallbacksAt, type PlanGraph } from "../plan/graph.js";
import { type ActionStep, isAction } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import { findProgram } from "../process/environment.js";
import { executorOf, providerOf } from "../settings/executor.js";
import { mergeSettings } from "../settings/merge.js";
import type { Settings } from "../settings/schema.js";
import type { Place } from "./operation.js";
import { userSettingsPath } from "./settings.js";

const DETECTED_KINDS = ["claude", "codex"] as const;

export interface AgentChoice {
  role: string;
  provider: string;
  kind: string;
  model?: string;
}

/** Every role that an attempt could be given. */
export function rolesOf(
  graph: PlanGraph,
  settings: Settings,
  mayRun = (_at: number): boolean => true,
): string[] {
  const roles = graph.steps.flatMap((step, at) => {
    const role = isAction(step) && mayRun(at) ? roleOf(step) : undefined;
    return role === undefined
      ? []
      : fallbackChain(role, fallbacksAt(graph, at, settings.fallbacks)).slice(
          0,
          (step as ActionStep).attempts ?? 1,
        );
  });
  return [...new Set(roles)];
}

/** Gives the provider `default` a kind, if a role needs it and the user has not. */
export function withDefaultProvider(settings: Settings, roles: string[], place: Place): Settings {
  const role = roles.find((name) => providerOf(settings, name) === "default");
  const configured = settings.providers.default!;
  if (role === undefined || configured.kind) return settings;
  // In the original Horde this provider is an HTTP endpoint, so an address means that.
  const kind = configured.base_url
    ? "tuara"
    : DETECTED_KINDS.find((name) => findProgram(name, place.env.PATH));
  if (kind)
    return mergeSettings(settings, {
      providers: { default: { ...settings.providers[kind], ...configured, kind } },
    });
  throw new Refusal(
    `the role ${quote(role)} needs a coding agent, and neither claude nor codex is on PATH`,
    `install one (npm install -g @anthropic-ai/claude-code, or @openai/codex) and log in, or set a provider in ${userSettingsPath(place)}`,
  );
}

/** Refuses a role whose agent could not start, before anything has been paid for. */
export function checkAgents(
  settings: Settings,
  roles: string[],
  place: Place,
  hostEnv: NodeJS.ProcessEnv,
): AgentChoice[] {
  return roles.map((role) => {
    const executor = executorOf(settings, role);
    const { provider, kind, model } = executor;
    if (!(kind in AGENTS)) {
      throw new Refusal(
        `the role ${quote(role)} uses a provider of kind "${kind}", which this version cannot run`,
        "give it a provider of kind claude, codex or command",
      );
    }
    const unmet = AGENTS[kind].unmet?.(executor, hostEnv);
    if (unmet) throw new Refusal(unmet.message, unmet.hint);
    const program = executor.program ?? AGENTS[kind].program;
    if (program !== undefined && !findProgram(program, hostEnv.PATH, place.repo)) {
      throw new Refusal(
        `the role ${quote(role)} needs the program ${quote(program)}, which was not found`,
        `install it, or set program in [providers.${provider}] of ${userSettingsPath(place)}`,
      );
    }
    return { role, provider, kind, model };
  });
}

/** Refuses what would otherwise be ignored or fail late. Returns warnings for limits that are not enforced. */
export function checkPlan(graph: PlanGraph, settings: Settings): string[] {
  const steps = graph.steps.filter(isAction);
  for (const { id, do: action } of steps) {
    if (action.kind === "environment") {
      throw new Refusal(
        `step ${quote(id)} has kind "${action.kind}", which this version checks but cannot run`,
        "remove the step, or do its work in a command step",
      );
    }
    if (action.with.skills)
      throw new Refusal(
        `step ${quote(id)} has skills, which this version cannot hand to an agent`,
        "put their text in its instructions_file",
      );
    if (!settings.allow_commands && (action.kind === "command" || action.with.checks)) {
      throw new Refusal(
        `step ${quote(id)} runs a command, and settings have allow_commands = false`,
        "allow commands, or remove the step or its checks",
      );
    }
  }
  if (settings.autonomy === false)
    throw new Refusal(
      "settings have autonomy = false, and this version cannot wait for approval",
      "remove the setting to run without one",
    );
  const budgets = [settings, ...Object.values(settings.executors), ...steps.map((step) => step.do.with)];
  return [
    ...(budgets.some((table) => table.step_budget_seconds)
      ? ["this version does not enforce step_budget_seconds; timeout_seconds bounds each attempt"]
      : []),
    ...(settings.notify
      ? ["this version sends no [notify] messages; `horde watch` returns when the task ends"]
      : []),
  ];
}
