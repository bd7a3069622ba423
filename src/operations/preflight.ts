import { TUARA_KEY } from "../agents/native/endpoint.js";
import { AGENTS } from "../agents/registry.js";
import { roleOf } from "../plan/action.js";
import { fallbackChain } from "../plan/fallbacks.js";
import { fallbacksAt, type PlanGraph } from "../plan/graph.js";
import { isAction, type Step } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import { findProgram } from "../process/environment.js";
import { executorOf, providerOf } from "../settings/executor.js";
import { mergeSettings } from "../settings/merge.js";
import type { Settings } from "../settings/schema.js";
import { environmentFault } from "../steps/environment/environment.js";
import type { Place } from "./operation.js";
import { hostEnvOf, userSettingsPath } from "./settings.js";

const DETECTED_KINDS = ["claude", "codex"] as const;

export interface AgentChoice {
  role: string;
  provider: string;
  kind: string;
  model?: string;
}

/** Every role that an attempt could be given. A rate limit can reach any fallback, however few the attempts. */
export function rolesOf(
  graph: PlanGraph,
  settings: Settings,
  mayRun = (_at: number): boolean => true,
): string[] {
  const roles = graph.steps.flatMap((step, at) => {
    const role = isAction(step) && mayRun(at) ? roleOf(step) : undefined;
    return role === undefined ? [] : fallbackChain(role, fallbacksAt(graph, at, settings.fallbacks));
  });
  return [...new Set(roles)];
}

/** Gives the provider `default` a kind if the user has not, even while no role needs it: steps can be added. */
export function withDefaultProvider(settings: Settings, roles: string[], place: Place): Settings {
  const configured = settings.providers.default!;
  if (configured.kind) return settings;
  // In the original Horde this provider is an HTTP endpoint, so an address means that.
  if (configured.base_url) return mergeSettings(settings, { providers: { default: { kind: "tuara" } } });
  const kind =
    DETECTED_KINDS.find((name) => findProgram(name, place.env.PATH)) ??
    (hostEnvOf(place)[TUARA_KEY] ? "tuara" : undefined);
  if (kind)
    return mergeSettings(settings, {
      providers: { default: { ...settings.providers[kind], ...configured, kind } },
    });
  const role = roles.find((name) => providerOf(settings, name) === "default");
  if (role === undefined) return settings;
  throw new Refusal(
    `the role ${quote(role)} needs a coding agent, and neither claude nor codex is on PATH`,
    `install one (npm install -g @anthropic-ai/claude-code, or @openai/codex) and log in, set ${TUARA_KEY}, or set a provider in ${userSettingsPath(place)}`,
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

/** Refuses a step that would fail late. */
export function checkPlan(graph: PlanGraph, settings: Settings, hostEnv: NodeJS.ProcessEnv): void {
  checkSteps(
    graph.steps,
    graph.plan.folder === undefined ? settings : { ...settings, workspace: {} },
    hostEnv,
  );
}

/** Without `hostEnv`, they are to run on another machine. */
export function checkSteps(steps: readonly Step[], settings: Settings, hostEnv?: NodeJS.ProcessEnv): void {
  if (!settings.allow_commands && settings.workspace?.setup)
    throw new Refusal(
      "workspace.setup is a command, and settings have allow_commands = false",
      "allow commands, or remove it",
    );
  for (const step of steps.filter(isAction)) {
    const { id, do: action } = step;
    const fault = hostEnv && environmentFault(step, hostEnv);
    if (fault) throw new Refusal(fault.message, fault.hint);
    if (
      !settings.allow_commands &&
      (action.with.command || action.with.environment || action.with.checks || action.with.compensate)
    ) {
      throw new Refusal(
        `step ${quote(id)} runs a command, and settings have allow_commands = false`,
        "allow commands, or remove the step, its checks or its compensate",
      );
    }
  }
}
