import { isDelivery } from "../plan/action.js";
import { outputReader, outputsOf } from "../plan/attempt.js";
import type { Budget } from "../plan/budget.js";
import { positionOf } from "../plan/copies.js";
import { asText, isVariable } from "../plan/expr.js";
import type { Json } from "../plan/plan.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { openQuestions, type Question } from "../scheduler/exchange.js";
import { decidingAttempt, readOutput } from "../scheduler/outputs.js";
import { failedUndos, hasUndosLeft } from "../scheduler/rollback.js";
import { isTerminal, type TaskStatus } from "../scheduler/state.js";
import type { Store } from "../store/store.js";
import { folderOf, type StoredTask } from "../store/stored-task.js";
import { branchOf } from "../workspace/names.js";
import type { TaskInput } from "./lookup.js";
import type { StepSummary } from "./step-summary.js";
import { stepSummaries } from "./step-summary.js";
import { taskView } from "./task-view.js";
import { fleetWarnings } from "./temporal/warnings.js";

export interface Summary {
  task: string;
  objective: string;
  repo: string;
  template: string;
  status: TaskStatus;
  /** Why it was interrupted, or waits. */
  reason?: string;
  terminal: boolean;
  rerun_of?: string;
  /** The server whose workers run it. */
  temporal?: string;
  plan_hash: string;
  /** These three are null for a task that works in a folder. */
  base: string | null;
  branch: string | null;
  integrated_head: string | null;
  folder?: string;
  /** For a folder that was made for the task. `saved` has the files with what changed in it. */
  workspace?: { branch: string | null; base: string | null; removed: boolean; saved: Record<string, string> };
  left_out: string[];
  /** Whole, for the steps that succeeded. */
  outputs: Record<string, Json>;
  steps: StepSummary[];
  questions_pending: number;
  questions: Question[];
  /** The limits, and what has been spent of them. Absent without a budget. */
  budget?: { limits: Budget; spent: Budget };
  /** Absent if the plan delivers nothing. */
  delivery?: {
    outcome: "pr_ready" | "merged" | "pending" | "failed" | "skipped";
    pr_url: string | null;
    reason: string | null;
  };
  warnings: string[];
}

function deliveryOf(store: Store, { graph, state }: StoredTask): Summary["delivery"] {
  const step = state.steps[graph.steps.findLastIndex(isDelivery)];
  if (!step) return undefined;
  const attempt = decidingAttempt(step);
  const { result, merged } = attempt ? outputsOf(attempt, store.blobs) : ({} as Record<string, Json>);
  const pr_url = typeof result === "string" && /^https?:/.test(result) ? result : null;
  const ended = {
    succeeded: merged ? "merged" : pr_url ? "pr_ready" : "skipped",
    failed: "failed",
    skipped: "skipped",
  } as const;
  const outcome = step.status in ended ? ended[step.status as keyof typeof ended] : "pending";
  return {
    outcome,
    pr_url,
    reason: attempt?.error ?? step.reason ?? (pr_url || !result ? null : asText(result)),
  };
}

function workspaceOf(store: Store, { state: { workspace } }: StoredTask): Summary["workspace"] {
  if (!workspace) return undefined;
  const { branch, base, removed = false, saved = {} } = workspace;
  return {
    branch,
    base,
    removed,
    saved: Object.fromEntries(Object.entries(saved).map(([name, hash]) => [name, store.blobs.pathOf(hash)])),
  };
}

export function summaryOf(store: Store, task: StoredTask, alsoWarned: string[] = []): Summary {
  const { row, graph, state } = task;
  const outputs: [string, Json][] = [];
  const warnings = [...failedUndos(graph, state), ...fleetWarnings(store, task), ...alsoWarned];
  if (state.status === "cancelled" && hasUndosLeft(graph, state))
    warnings.push(
      `its finished steps are not all undone yet; see how far that is with \`horde inspect ${row.id}\`, and if it has stopped, run \`horde cancel ${row.id}\` again`,
    );
  const load = outputReader(store.blobs);
  for (const [alias, ref] of Object.entries(graph.plan.outputs)) {
    const step = state.steps[positionOf(graph, ref.step) ?? -1];
    if (!isVariable(ref) && (step?.status !== "succeeded" || step.undone)) continue;
    try {
      const value = readOutput(graph, state, ref, load);
      if (value !== undefined) outputs.push([alias, value]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      warnings.push(`the output ${alias} is left out: ${messageOf(error)}`);
    }
  }
  return {
    task: row.id,
    objective: row.objective,
    repo: row.repo,
    template: row.template,
    status: state.status,
    reason: state.reason,
    terminal: isTerminal(state.status),
    rerun_of: task.submission.rerun?.of,
    temporal: task.submission.temporal?.address,
    plan_hash: state.planHash,
    base: row.base || null,
    branch: row.base ? branchOf(row.id) : null,
    integrated_head: state.head || null,
    folder: folderOf(store, task),
    workspace: workspaceOf(store, task),
    left_out: state.leftOut,
    outputs: Object.fromEntries(outputs),
    steps: stepSummaries(task),
    questions_pending: openQuestions(state).length,
    questions: openQuestions(state),
    budget: Object.keys(state.budget).length > 0 ? { limits: state.budget, spent: state.spent } : undefined,
    delivery: deliveryOf(store, task),
    warnings,
  };
}

export const summary: (input: TaskInput) => Promise<Summary> = taskView((store, task) =>
  summaryOf(store, task),
);
