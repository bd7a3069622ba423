import type { AttemptRecord, Outputs } from "../plan/attempt.js";
import { reach, refName } from "../plan/expr.js";
import type { PlanGraph } from "../plan/graph.js";
import type { Json, OutputRef } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import type { StepState, TaskState } from "./state.js";

/** The attempt whose fields a step offers. A step that was skipped, or has not ended, offers none. */
export function decidingAttempt(step: StepState): AttemptRecord | undefined {
  return step.status === "succeeded" || step.status === "failed" ? step.attempts.at(-1) : undefined;
}

/** The value of `${step.field}`. `load` gives an attempt's outputs, which may lie in a blob. */
export function readOutput(
  graph: PlanGraph,
  state: TaskState,
  ref: OutputRef,
  load: (attempt: AttemptRecord) => Outputs,
): Json {
  const attempt = decidingAttempt(state.steps[graph.position.get(ref.step)!]!);
  if (!attempt) return "";
  const name = ref.path.join(".");
  if (attempt.overflowed?.some((field) => field === name || field.startsWith(`${name}.`))) {
    throw new Refusal(
      `${refName(ref)} is larger than 8 MiB`,
      `have ${ref.step} write it to a file, or print less`,
      "failed",
    );
  }
  const fields: Outputs = {
    accepted: attempt.state === "succeeded",
    error: attempt.error ?? "",
    artifacts: Object.keys(attempt.artifacts ?? {}),
    usage: { ...attempt.usage },
    events_artifact: attempt.events_artifact ?? "",
    latency_ms: attempt.finished! - attempt.started,
    integration: {
      commit: attempt.commit ?? null,
      integrated_head: attempt.integrated_head ?? attempt.base ?? null,
    },
    ...load(attempt),
  };
  const value = reach(fields, ref.path);
  if (value !== undefined) return value;
  if (attempt.state === "failed") return "";
  throw new Refusal(
    `missing output ${refName(ref)}`,
    `see what ${ref.step} gave with \`horde inspect\``,
    "failed",
  );
}
