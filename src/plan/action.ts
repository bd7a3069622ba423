import type { ActionStep, Json, Step } from "./plan.js";
import { isAction } from "./plan.js";

export const TOOLS = ["read_file", "search", "write_file", "apply_patch", "command"] as const;
export type Tool = (typeof TOOLS)[number];

export const OUTPUT_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"] as const;
export type OutputType = (typeof OUTPUT_TYPES)[number];

const DEFAULT_ROLE = "worker";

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

/** Text, the files that a path or a glob names, or what the attempt before this one gave. */
export type PromptPart = string | { files: string; optional?: true } | { feedback: "result" | "check" };

/** A test of an agent's reply, or of its reply to a further `prompt`. */
export interface ReplyCheck {
  prompt?: string;
  in: "reply" | "last_line";
  /** The output `match` is the index of the first that matches. `text` is how the author wrote it. */
  patterns?: { text: string; source: string; flags: string }[];
  /** The output `verdict` is the one that is there. */
  words?: string[];
}

/** An agent step that is sent its prompt and nothing else, and whose reply is its result. */
export interface PlainAction {
  prompt?: PromptPart[];
  system_prompt?: string;
  model?: string;
  max_turns?: number;
  max_turn_tokens?: number;
  /** In Claude Code's notation. */
  allowed_tools?: string[];
  mcp_servers?: Record<string, Json>;
  /** The reply must be JSON that fits it. */
  schema?: Json;
  /** The file that gets the reply. */
  output?: string;
  check?: ReplyCheck;
  /** The output `conversation` of an earlier step. */
  continues?: string;
  /** The error, should there be no conversation to continue. */
  must_continue?: string;
  /** That conversation is compacted first if it fills more than this percentage of the model's window. */
  compact_above?: number;
}

export interface ToolAction {
  tool?: string;
  args?: Record<string, Json>;
  /** Set if the tool starts a workflow: the default one, or else empty. */
  starts?: string;
  /** A call whose key has succeeded before is not made again. */
  idempotency_key?: string;
  /** Makes the call a test, whose result says whether it passed. Without `pointer`, the tool must succeed. */
  expect?: { pointer?: string; equals?: Json; truthy?: boolean };
  /** The call that undoes this one. */
  undo?: ToolAction;
}

/** A step's `with`, once every expression in it has a value. */
export interface Action extends PlainAction, ToolAction {
  value?: Json;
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

export const isDelivery = (step: Step): boolean => isAction(step) && step.do.kind === "delivery";

export type Place = "worktree" | "shared" | "checkout" | "nowhere";

/** Where a step's attempts run. */
export function placeOf(step: ActionStep): Place {
  const { kind } = step.do;
  if (kind === "simulated" || kind === "delivery" || kind === "approval" || kind === "value")
    return "nowhere";
  if (kind === "tool" || step.do.with.prompt) return "checkout";
  if (kind === "agent" || step.scope) return "worktree";
  return step.do.with.workspace === "checkout" ? "checkout" : "shared";
}
