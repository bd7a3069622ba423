import { type AttemptRecord, SUMMARY_CHARACTERS, startOf } from "../plan/attempt.js";
import { readingOrder, repetitionOf } from "../plan/copies.js";
import { asText } from "../plan/expr.js";
import { isAction, type Kind } from "../plan/plan.js";
import type { SkipReason } from "../scheduler/events.js";
import { questionBefore } from "../scheduler/exchange.js";
import { decidingAttempt } from "../scheduler/outputs.js";
import { isCompensated } from "../scheduler/rollback.js";
import type { StepState, StepStatus } from "../scheduler/state.js";
import type { StoredTask } from "../store/stored-task.js";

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

export function attemptState(
  { state }: StoredTask,
  step: StepState,
  attempt: AttemptRecord,
): AttemptRecord["state"] | "waiting" {
  if (attempt.state !== "running") return attempt.state;
  if (step.status === "waiting") return "waiting";
  return state.status === "running" ? "running" : "interrupted";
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
      (last ? attemptState(task, state, last) === "interrupted" : state.status === "running");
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
