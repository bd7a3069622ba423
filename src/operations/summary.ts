import { type AttemptRecord, outputReader, outputsOf, SUMMARY_CHARACTERS, startOf } from "../plan/attempt.js";
import type { Budget } from "../plan/budget.js";
import { positionOf, readingOrder, repetitionOf } from "../plan/copies.js";
import { asText, isVariable } from "../plan/expr.js";
import { isAction, type Json, type Kind } from "../plan/plan.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import type { SkipReason } from "../scheduler/events.js";
import { openQuestions, type Question, questionBefore } from "../scheduler/exchange.js";
import { decidingAttempt, readOutput } from "../scheduler/outputs.js";
import { failedUndos, hasUndosLeft, isCompensated } from "../scheduler/rollback.js";
import { isTerminal, type StepStatus, type TaskStatus } from "../scheduler/state.js";
import type { Store, TaskRow } from "../store/store.js";
import { folderOf, loadTask, type StoredTask } from "../store/stored-task.js";
import { branchOf } from "../workspace/names.js";
import { findForViewing } from "./follow.js";
import { type TaskInput, taskInput, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";
import { fleetWarnings } from "./temporal/warnings.js";

export interface StepSummary {
  name: string;
  /** A step that repeats is listed, and then each of its copies. An inclusion is listed only if its condition failed. */
  kind: Kind | "loop" | "for_each" | "inclusion" | "group";
  state: StepStatus | "interrupted" | "compensated";
  reason: SkipReason | null;
  /** Interrupted and cancelled attempts do not count. */
  attempts: number;
  accepted: boolean | null;
  /** Its first 400 characters. */
  result: string | null;
  /** Set if there is more, which `inspect` has. */
  result_cut?: true;
  error: string | null;
  /** In a rerun: the task whose work stands for this step, or else why it ran again. */
  reused_from?: string;
  rerun_reason?: string;
}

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

/** The task as a reader sees it: without a live owner, nothing in it is running. */
export function readTask(store: Store, row: TaskRow): StoredTask {
  // Asked first: an owner writes its last event before it lets go.
  const hasOwner = store.hasOwner(row.id);
  const task = loadTask(store, row);
  if (task.state.status === "running" && !task.submission.temporal && !hasOwner && !store.hasOwner(row.id))
    task.state.status = "interrupted";
  return task;
}

export function attemptState(
  { state }: StoredTask,
  attempt: AttemptRecord,
): AttemptRecord["state"] | "waiting" {
  if (
    attempt.state === "running" &&
    state.steps.some((step) => step.status === "waiting" && step.attempts.at(-1) === attempt)
  )
    return "waiting";
  return attempt.state === "running" && state.status !== "running" ? "interrupted" : attempt.state;
}

export const counts = ({ state }: AttemptRecord): boolean => state !== "interrupted" && state !== "cancelled";

export function stepSummaries(task: StoredTask): StepSummary[] {
  return readingOrder(task.graph).flatMap((at) => {
    const [step, state] = [task.graph.steps[at]!, task.state.steps[at]!];
    const repetition = repetitionOf(step);
    const isListed = task.graph.plan.folder ? step.name : isAction(step) || repetition;
    if (!isListed && state.error === undefined && !(isAction(step) && state.status === "failed")) return [];
    const [last, deciding] = [state.attempts.at(-1), decidingAttempt(state)];
    const result = deciding?.result?.result === undefined ? undefined : asText(deciding.result.result);
    const start = result === undefined ? null : startOf(result, SUMMARY_CHARACTERS);
    // With a blob, the journal itself has only the start.
    const isCut =
      start !== null && (start !== result || (deciding!.result_blob && start.length >= SUMMARY_CHARACTERS));
    const isAsking = state.status === "pending" && questionBefore(task.state, step.id)?.step === step.id;
    const wasInterrupted =
      task.state.status === "interrupted" &&
      (last ? attemptState(task, last) === "interrupted" : state.status === "running");
    return {
      name: step.id,
      kind: isAction(step)
        ? step.do.kind
        : repetition?.each
          ? "for_each"
          : repetition
            ? "loop"
            : step.name
              ? "group"
              : "inclusion",
      state: isAsking
        ? "waiting"
        : wasInterrupted
          ? "interrupted"
          : isCompensated(task.graph, task.state, at)
            ? "compensated"
            : state.status,
      reason: state.reason ?? null,
      attempts: state.attempts.filter(counts).length,
      accepted: deciding ? deciding.state === "succeeded" : null,
      result: start,
      result_cut: isCut ? true : undefined,
      error: state.error || (state.status !== "skipped" && !last?.paused && last?.error) || null,
      reused_from: deciding?.reused_from,
      rerun_reason: state.attempts.find((attempt) => attempt.rerun_reason)?.rerun_reason,
    };
  });
}

function deliveryOf(store: Store, { graph, state }: StoredTask): Summary["delivery"] {
  const step =
    state.steps[graph.steps.findLastIndex((each) => isAction(each) && each.do.kind === "delivery")];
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

/** Makes an operation of a view of one task. */
export function taskView<T>(
  view: (store: Store, task: StoredTask, env: NodeJS.ProcessEnv) => T,
): (input: TaskInput) => Promise<Awaited<T>> {
  return async (raw): Promise<Awaited<T>> => {
    const input = checkInput(taskInput, raw);
    const place = placeOf(input);
    return await withStore(place, async (store) =>
      view(store, readTask(store, await findForViewing(store, place, input.task)), place.env),
    );
  };
}

export const summary: (input: TaskInput) => Promise<Summary> = taskView((store, task) =>
  summaryOf(store, task),
);
