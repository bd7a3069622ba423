import type { OutputType, Tool } from "../plan/action.js";
import type { Usage } from "../plan/usage.js";
import type { Env } from "../process/environment.js";
import type { Runner } from "../process/runner.js";
import type { Executor } from "../settings/executor.js";

export interface AgentRequest {
  executor: Executor;
  prompt: string;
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
  runner: Runner;
}

export interface AgentReply {
  /** The agent's last message, which should hold the completion object. */
  text: string;
  /** Set when the agent did not finish its turn: the cause, and what to do about it. */
  error?: string;
  /** Also for a turn that failed or was stopped, as far as it is known. */
  usage?: Usage;
  model?: string;
  cliVersion?: string;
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
  run(request: AgentRequest): Promise<AgentReply>;
}
