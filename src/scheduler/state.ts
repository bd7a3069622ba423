import type { AttemptRecord, Landing } from "../plan/attempt.js";
import type { Budget } from "../plan/budget.js";
import type { PlanGraph } from "../plan/graph.js";
import type { Expr, Json, Outcome } from "../plan/plan.js";
import type { SkipReason } from "./events.js";
import type { Exchange } from "./exchange.js";

export type TaskStatus = "running" | "waiting" | "interrupted" | "succeeded" | "failed" | "cancelled";
/** `waiting` is an approval that has been asked for. */
export type StepStatus = "pending" | "running" | "waiting" | Outcome | "cancelled";

export interface StepState {
  status: StepStatus;
  reason?: SkipReason;
  attempts: AttemptRecord[];
  /** Failed attempts since it was last given a fresh set. */
  failures: number;
  /** The end of its backoff. */
  notBefore?: number;
  /** Hops along its fallbacks that rate limits have caused. */
  detours?: number;
  /** Why it failed, if no attempt or inner step says so. */
  error?: string;
  /** The values that it gave to variables. */
  set?: Record<string, Expr>;
  /** Of a group with variables of its own: those that have been set. */
  variables?: Record<string, Expr>;
  /** Of a group: the task's `elapsedMs` when it started. */
  startedAfterMs?: number;
  /** Of a `for_each`. */
  items?: Json[];
  /** Of a loop: its passes before it was last given a fresh set. */
  earlierPasses?: number;
  /** Of a step that can be undone: how many such had succeeded before it. */
  order?: number;
  /** Its undo has been started, for this group or else for the task. */
  undone?: { group?: string };
  /** How it had ended, while it waits for an undone step before it to run again. */
  kept?: Pick<StepState, "status" | "error">;
  /** In place of its scope, once it has claimed or transferred paths. */
  held?: string[];
  proposals?: { proposal: string; added: string[] }[];
}

/** The directory of a plan's `workspace`. */
export interface WorkspaceState {
  path: string;
  sort: string;
  repo: string;
  branch: string | null;
  base: string | null;
  removed?: boolean;
  /** Name to blob: what had changed in it when the task last ended. */
  saved?: Record<string, string>;
}

/** All that the journal says about a task. Plain data. */
export interface TaskState extends Exchange {
  status: TaskStatus;
  /** Why it was interrupted, or waits. */
  reason?: string;
  planHash: string;
  revisions: number;
  budget: Budget;
  spent: Required<Budget>;
  /** Attempts under way, not counting approvals. */
  active: number;
  /** Successes of steps that can be undone. */
  undoable?: number;
  /** It has been cancelled, and runs only to undo steps. */
  isRollingBack?: boolean;
  head: string;
  /** By position in the plan. */
  steps: StepState[];
  /** Announced, and with attempts that have not ended. */
  landings: Landing[];
  leftOut: string[];
  /** Edits that an interrupted step left in the shared workspace, not yet on the branch. */
  sharedEdits?: { base: string; commit: string };
  /** When it first took on commits that a person added to its branch. */
  adoptedAt?: number;
  /** Each is a literal, or refers to the output that holds its value. */
  variables: Record<string, Expr>;
  /** It is ending early. */
  exit?: { error?: string };
  /** How often it was resumed with nobody asking. */
  recoveries: number;
  /** Under a limit per minute, the tokens of the last minute. */
  recentTokens?: { at: number; tokens: number }[];
  workspace?: WorkspaceState;
  submittedAt: number;
  /** Time spent with an owner, up to the latest event. */
  elapsedMs: number;
  latestAt: number;
}

export const newStep = (): StepState => ({ status: "pending", attempts: [], failures: 0 });

export function initialState(graph: PlanGraph): TaskState {
  return {
    status: "running",
    planHash: "",
    revisions: 0,
    budget: { ...graph.plan.budget },
    spent: { usd: 0, tokens: 0, seconds: 0 },
    active: 0,
    questions: [],
    messages: [],
    artifacts: [],
    head: "",
    steps: graph.steps.map(newStep),
    landings: [],
    leftOut: [],
    variables: { ...graph.plan.variables },
    recoveries: 0,
    recentTokens: graph.plan.tokensPerMinute === undefined ? undefined : [],
    submittedAt: 0,
    elapsedMs: 0,
    latestAt: 0,
  };
}

export const hasEnded = ({ status }: StepState): boolean =>
  status !== "pending" && status !== "running" && status !== "waiting";

export const isTerminal = (status: TaskStatus): boolean =>
  status === "succeeded" || status === "failed" || status === "cancelled";
