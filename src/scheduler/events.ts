import type { AttemptId, AttemptReport, Checkpoint, Landing } from "../plan/attempt.js";
import type { Budget } from "../plan/budget.js";
import type { Expr, Json, Outcome } from "../plan/plan.js";
import type { ExchangeFact } from "./exchange.js";
import type { WorkspaceState } from "./state.js";

export type SkipReason = "not_needed" | "blocked";

/**
 * The journal's entries. They record decisions as well as what happened,
 * so replaying one never depends on the rules of the version that reads it.
 */
export type Fact =
  | ExchangeFact
  | { kind: "task.waiting"; reason: string }
  | { kind: "budget.raised"; budget: Budget }
  /** Each step with all the paths that it now holds. */
  | { kind: "claims.changed"; held: [step: string, paths: string[]][] }
  /** `proposal` is the blob with what the planner `step` sent. */
  | {
      kind: "workflow.revised" | "workflow.proposed";
      plan_hash: string;
      added: string[];
      step?: string;
      proposal?: string;
    }
  | ({ kind: "step.rate_limited"; role: string; falls_back: boolean; not_before: number } & AttemptId)
  | ({ kind: "step.budget_exhausted" } & AttemptId)
  | { kind: "task.submitted"; plan_hash: string; settings_hash: string; base: string }
  | { kind: "task.resumed"; reopened: string[]; kept?: string[]; head: string; automatic?: true }
  | { kind: "task.rolling_back" }
  | { kind: "task.interrupted"; reason: string }
  | { kind: "task.cancelled" }
  | { kind: "task.exiting"; step?: string; error?: string }
  | { kind: "task.finished"; status: "succeeded" | "failed"; reason?: string }
  | ({ kind: "workspace.prepared" } & WorkspaceState)
  | { kind: "workspace.saved"; saved: Record<string, string>; removed: boolean }
  | { kind: "step.set"; step: string; values: Record<string, Expr> }
  | { kind: "group.started"; step: string }
  | { kind: "group.finished"; step: string; state: Outcome; reason?: SkipReason; error?: string }
  | { kind: "group.listed"; step: string; items: Json[] }
  /** Copies of its body with the indices from `first` on. */
  | { kind: "group.copied"; step: string; first: number; count: number; not_before?: number }
  /** Without an attempt: its condition could not be evaluated. */
  | { kind: "step.failed"; step: string; error: string }
  /** `with` has the outputs filled in, since a resume may change them before the undo is tried again. */
  | { kind: "step.undoing"; step: string; with: Record<string, Expr>; group?: string; apart?: boolean }
  | { kind: "step.kept"; step: string }
  | { kind: "step.skipped"; step: string; reason: SkipReason }
  | ({ kind: "step.started"; role?: string; plan_hash: string } & AttemptId)
  | ({ kind: "step.checkpoint" } & AttemptId & Checkpoint)
  | ({ kind: "step.finished"; timing?: { latency_ms: number } } & AttemptId & AttemptReport)
  | ({ kind: "step.retry"; not_before: number } & AttemptId)
  | ({ kind: "executor.escalated"; from: string; to: string } & AttemptId)
  | ({ kind: "integration.started" } & Landing)
  | { kind: "integration.succeeded"; commit: string; parent?: string }
  | { kind: "integration.conflict"; work: string; paths: string[] };

/** `at` is in milliseconds since the epoch. */
export type Event = Fact & { at: number };
