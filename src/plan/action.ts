import type { ActionStep } from "./plan.js";

export const TOOLS = ["read_file", "search", "write_file", "apply_patch", "command"] as const;
export type Tool = (typeof TOOLS)[number];

export const OUTPUT_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"] as const;
export type OutputType = (typeof OUTPUT_TYPES)[number];

export const DEFAULT_ROLE = "worker";

/** The app of an environment step, and its test. A plan leaves defaults out. */
export interface Environment {
  runner?: "compose";
  start?: string[];
  test: string[];
  ready_url?: string;
  timeout_seconds?: number;
  readiness_seconds?: number;
  env_file?: string;
  compose_file?: string;
  services?: string[];
  ready_service?: string;
  docker_context?: string;
  allow_external_resources?: boolean;
  memory_mb?: number;
  cpus?: number;
}

/** Fixed for good: a plan that leaves one out means this value. */
export const ENVIRONMENT_DEFAULTS = {
  runner: "process",
  ready_url: "http://127.0.0.1:${PORT}/",
  timeout_seconds: 1800,
  readiness_seconds: 60,
  env_file: ".env",
  compose_file: "compose.yaml",
  allow_external_resources: false,
  memory_mb: 2048,
  cpus: 2,
};

/** A step's `with`, once every expression in it has a value. */
export interface Action {
  role?: string;
  instructions?: string;
  acceptance?: string[];
  tools?: Tool[];
  skills?: string[];
  session?: string;
  artifacts?: string[];
  output_types?: Record<string, OutputType>;
  command?: string[];
  env?: Record<string, string>;
  checks?: string[][];
  compensate?: string[];
  environment?: Environment;
  protect?: string[];
  must_change?: true;
  workspace?: "checkout";
  step_budget_seconds?: number;
  step_budget_exempt?: true;
}

/** The role of an agent step's first attempt. Other kinds have none. */
export function roleOf(step: ActionStep): string | undefined {
  if (step.do.kind !== "agent") return undefined;
  return (step.do.with.role as string | undefined) ?? DEFAULT_ROLE;
}

export type Place = "worktree" | "shared" | "checkout" | "nowhere";

/** Where a step's attempts run. */
export function placeOf(step: ActionStep): Place {
  const { kind } = step.do;
  if (kind === "simulated" || kind === "delivery" || kind === "approval") return "nowhere";
  if (kind === "agent" || step.scope) return "worktree";
  return step.do.with.workspace === "checkout" ? "checkout" : "shared";
}
