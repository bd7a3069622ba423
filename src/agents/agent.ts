import type { OutputType, Tool } from "../plan/action.js";
import type { Json } from "../plan/plan.js";
import type { Usage } from "../plan/usage.js";
import type { Env } from "../process/environment.js";
import type { Runner } from "../process/runner.js";
import type { Executor } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";

export interface WorkerTool {
  name: string;
  description: string;
  /** JSON Schema, draft 7. */
  inputSchema: Record<string, unknown>;
  /** Throws a Refusal, which has changed nothing and is meant for the agent. */
  call(input: unknown): Json | Promise<Json>;
}

/** What an adapter needs to fork a conversation that it has held. It is stored as JSON. */
export interface Thread {
  /** A CLI's name for it. */
  id?: string;
  /** What that CLI's counters stood at when it ended. They go on from there in a fork. */
  total?: Usage;
  /** The tokens that it takes up, and how many the model can hold. */
  context?: { tokens: number; window: number };
  /** The conversation itself, for an agent that runs in this process. */
  messages?: unknown[];
}

/** For a request whose prompt is all that the agent is told: no guides, no worker tools and no completion object. */
export interface PlainOptions {
  system?: string;
  maxTurns?: number;
  /** In Claude Code's notation. */
  tools?: string[];
  mcpServers?: Record<string, Json>;
  schema?: Json;
  /** The attempt's second prompt. */
  isFollowUp?: true;
}

export interface AgentRequest {
  plain?: PlainOptions;
  executor: Executor;
  prompt: string;
  /** The prompt is the agent's `compactPrompt`. */
  compacts?: true;
  /** The step's session key. */
  session?: string;
  /** The conversation to fork, as this provider reported it. It must stay as it is. */
  thread?: Thread;
  /** The attempt's worktree. */
  cwd: string;
  /** The step's own variables. */
  env: Env;
  /** Horde's environment over `credentials.env`. An adapter passes on only what its agent needs. */
  hostEnv: NodeJS.ProcessEnv;
  /** Never empty. */
  tools: readonly Tool[];
  /** The fields that the completion object must have besides `result` and `accepted`. */
  outputTypes: Record<string, OutputType>;
  /** Its processes already have HORDE_BIN, HORDE_DATA_DIR and HORDE_WORKER_TOKEN. */
  runner: Runner;
  /** The attempt has timed out, or its task is stopping. */
  signal: AbortSignal;
  limits: Pick<Settings, "max_tool_rounds" | "max_identical_tool_calls" | "tool_event_bytes">;
  /** For an agent that runs in this process. */
  workerTools: WorkerTool[];
  /** The same tools for any other agent. `env` holds a secret, which must stay out of argv and files. */
  coordination: { command: string; args: string[]; env: Env };
  /** Why the step may not change this path, if it may not. The path is normalised, and relative to `cwd`. */
  writeFault(path: string): string | undefined;
  /** Puts the attempt's usage so far on record, so that a crash loses none of it. */
  recordUsage(total: Usage): void;
  /** Asked before each model request. If true, the agent replies at once, with `outOfBudget`. */
  isOutOfBudget(): boolean;
}

export interface AgentReply {
  /** The agent's last message, which should hold the completion object. */
  text: string;
  /** Set when the agent did not finish its turn: the cause, and what to do about it. */
  error?: string;
  /** Set with `error` when the provider's status or event type shows a rate limit or an outage. It costs no attempt. */
  unavailable?: { retryAfterMs?: number };
  /** Set with `error`. */
  outOfBudget?: true;
  /** Also for a turn that failed or was stopped, as far as it is known. */
  usage?: Usage;
  model?: string;
  cliVersion?: string;
  turns?: number;
  /** The conversation's tokens before and after, if it was compacted. */
  compacted?: { before: number; after: number };
  /** Set by an adapter that can fork this conversation later. */
  thread?: Thread;
  /** Set with `error` when the request's thread could not be opened, so that the model was not asked. */
  threadLost?: boolean;
}

/** Why an executor cannot run as it is configured, and what to do about it. */
export interface Unmet {
  message: string;
  hint: string;
}

/** One adapter per provider kind. */
export interface Agent {
  /** The program to run when settings name none. */
  program?: string;
  /** The variables of `hostEnv` that this agent is given and that must never be shown. */
  secretNames(executor: Executor): string[];
  /** Asked before a task starts. That the program exists is not checked here. */
  unmet?(executor: Executor, hostEnv: NodeJS.ProcessEnv): Unmet | undefined;
  /** What its replies report, and so which budgets it can be held to. */
  meters?(executor: Executor): { cost: boolean; tokens: boolean };
  /** It passes all of `plain` on. Any other agent is told the system prompt and the schema in its prompt. */
  takesPlainOptions?: true;
  /** The prompt that has it summarise the request's thread. */
  compactPrompt?: string;
  run(request: AgentRequest): Promise<AgentReply>;
}
