import type { AttemptRecord, Outputs } from "../plan/attempt.js";
import { bodyOf, positionOf } from "../plan/copies.js";
import { evaluate, INTERNAL, isRef, isVariable, leavesOf, reach, refName } from "../plan/expr.js";
import type { PlanGraph } from "../plan/graph.js";
import type { Expr, GroupStep, Json, OutputRef } from "../plan/plan.js";
import { failure } from "../plan/refusal.js";
import type { StepState, TaskState } from "./state.js";
import { heldIn, ownVariables } from "./variables.js";

/** The attempt whose fields a step offers. A step that was skipped, or has not ended, offers none. */
export function decidingAttempt(step: StepState): AttemptRecord | undefined {
  return step.status === "succeeded" || step.status === "failed" ? step.attempts.at(-1) : undefined;
}

type Load = (attempt: AttemptRecord) => Outputs;

/** Each item of one long list may read all of another, so what cannot change is worked out once. */
const settled = new WeakMap<object, Json>();

function once<T extends Json>(key: object, work: () => T): T {
  if (!settled.has(key)) settled.set(key, work());
  return settled.get(key) as T;
}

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
  const gather = (): Json[] =>
    copies.map(
      (copy) =>
        lookUp(graph, state, { step: graph.steps[copy]!.id + step.slice(bodyOf(id).length), path }, load) ??
        "",
    );
  // Each time that it succeeds, it gets a new `set`.
  const { status, set } = state.steps[at]!;
  return { results: status === "succeeded" && set ? once(set, gather) : gather() };
}

/** Undefined if the step has no such output, or gave none. `load` gives an attempt's outputs, which may lie in a blob. `reader` is the step that asks. */
export function lookUp(
  graph: PlanGraph,
  state: TaskState,
  ref: OutputRef,
  load: Load,
  reader?: number,
): Json | undefined {
  const valueFor = (held: Expr | undefined): Json | undefined => {
    const read = (inner: OutputRef): Json | undefined => lookUp(graph, state, inner, load);
    if (typeof held !== "object" || held === null) return held;
    if (isRef(held)) return read(held);
    const isLiteral = settled.has(held) || leavesOf(held).length === 0;
    return isLiteral ? once(held, () => evaluate(held, read)) : evaluate(held, read);
  };
  if (isVariable(ref)) return valueFor(heldIn(graph, state, ref.path, reader));
  const at = positionOf(graph, ref.step);
  if (at === undefined) return ref.path.length === 0 ? "skipped" : undefined;
  const step = state.steps[at]!;
  if (ref.path.length === 0) return step.status;
  if (ref.path[0]!.startsWith(INTERNAL)) return valueFor(step.set?.[ref.path[0]!]);
  if (ref.path[0] === "variables" && graph.children.has(at))
    return reach(valueFor(ownVariables(step)), ref.path.slice(1));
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
    throw failure(
      `${refName(ref)} is larger than 8 MiB`,
      `have ${ref.step} write it to a file, or print less`,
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
    ...(attempt.conversation && { conversation: attempt.conversation }),
    ...load(attempt),
  };
  return reach(fields, ref.path);
}

/** The value of `${step.field}`. Only a step that succeeded must have it. A variable may be unset. */
export function readOutput(
  graph: PlanGraph,
  state: TaskState,
  ref: OutputRef,
  load: Load,
  reader?: number,
): Json | undefined {
  const value = lookUp(graph, state, ref, load, reader);
  if (value !== undefined || isVariable(ref)) return value;
  if (state.steps[positionOf(graph, ref.step) ?? -1]?.status !== "succeeded") return "";
  throw failure(`missing output ${refName(ref)}`, `see what ${ref.step} gave with \`horde inspect\``);
}
