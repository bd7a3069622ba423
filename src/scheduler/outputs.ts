import type { AttemptRecord, Outputs } from "../plan/attempt.js";
import { bodyOf, positionOf } from "../plan/copies.js";
import { reach, refName } from "../plan/expr.js";
import type { PlanGraph } from "../plan/graph.js";
import type { GroupStep, Json, OutputRef } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import type { StepState, TaskState } from "./state.js";

/** The attempt whose fields a step offers. A step that was skipped, or has not ended, offers none. */
export function decidingAttempt(step: StepState): AttemptRecord | undefined {
  return step.status === "succeeded" || step.status === "failed" ? step.attempts.at(-1) : undefined;
}

type Load = (attempt: AttemptRecord) => Outputs;

function outputsOfEach(
  graph: PlanGraph,
  state: TaskState,
  at: number,
  field: string | undefined,
  load: Load,
): Outputs {
  const { id, do: action } = graph.steps[at] as GroupStep;
  const copies = graph.children.get(at)!;
  if (field === "failed")
    return {
      failed: copies.flatMap((copy, index) =>
        state.steps[copy]!.status === "failed" ? [state.steps[at]!.items![index]!] : [],
      ),
    };
  const { step, path } = action.group.each!.result;
  return {
    results: copies.map(
      (copy) =>
        lookUp(graph, state, { step: graph.steps[copy]!.id + step.slice(bodyOf(id).length), path }, load) ??
        "",
    ),
  };
}

/** Undefined if the step has no such output, or gave none. `load` gives an attempt's outputs, which may lie in a blob. */
export function lookUp(graph: PlanGraph, state: TaskState, ref: OutputRef, load: Load): Json | undefined {
  const at = positionOf(graph, ref.step);
  if (at === undefined) return ref.path.length === 0 ? "skipped" : undefined;
  const step = state.steps[at]!;
  if (ref.path.length === 0) return step.status;
  if (step.items) return reach(outputsOfEach(graph, state, at, ref.path[0], load), ref.path);
  if (step.error !== undefined) return reach({ error: step.error, accepted: false }, ref.path);
  // A loop can fail although its last pass did not.
  const loop = ref.step.endsWith(bodyOf("")) ? state.steps[graph.parent[at]!]! : undefined;
  if (loop?.error !== undefined && step.status === "succeeded" && /^(error|accepted)$/.test(ref.path[0]!))
    return reach({ error: loop.error, accepted: false }, ref.path);
  const attempt = decidingAttempt(step);
  if (!attempt) return undefined;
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
  return reach(fields, ref.path);
}

/** The value of `${step.field}`. Only a step that succeeded must have it. */
export function readOutput(graph: PlanGraph, state: TaskState, ref: OutputRef, load: Load): Json {
  const value = lookUp(graph, state, ref, load);
  if (value !== undefined) return value;
  if (state.steps[positionOf(graph, ref.step) ?? -1]?.status !== "succeeded") return "";
  throw new Refusal(
    `missing output ${refName(ref)}`,
    `see what ${ref.step} gave with \`horde inspect\``,
    "failed",
  );
}
