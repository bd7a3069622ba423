import { simulate } from "../../engine/simulate.js";
import type { Script } from "../../formats/toml/test-case.js";
import type { Action, OutputType } from "../../plan/action.js";
import type { AttemptReport, Outputs } from "../../plan/attempt.js";
import { writtenName } from "../../plan/copies.js";
import { asText, evaluate } from "../../plan/expr.js";
import type { PlanGraph } from "../../plan/graph.js";
import type { ActionStep, Json, OutputRef } from "../../plan/plan.js";
import { messageOf, Refusal } from "../../plan/refusal.js";
import { readOutput } from "../../scheduler/outputs.js";
import type { TaskState } from "../../scheduler/state.js";
import type { Settings } from "../../settings/schema.js";
import { declaredOutputs } from "../../steps/output-types.js";

const EMPTY: Record<OutputType, Json> = {
  string: "",
  number: 0,
  integer: 0,
  boolean: false,
  array: [],
  object: {},
  null: null,
};

/** A task that has run to its end on scripts. */
export interface Rehearsal {
  graph: PlanGraph;
  state: TaskState;
  /** By position, what each step that ran was given. */
  actions: Map<number, Action>;
  read(ref: OutputRef): Json | undefined;
}

/** TOML also has dates and 64-bit integers, which no step can give. */
export const asJson = (value: unknown): Json =>
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part)));

function scriptedReport(step: ActionStep, action: Action, script: Script, attempt: number): AttemptReport {
  const { outcomes = [], error = "failed as scripted" } = script;
  const fails = (outcomes[attempt - 1] ?? outcomes.at(-1)) === "failed";
  const types = Object.entries(action.output_types ?? {});
  const empty = Object.fromEntries(fails ? [] : types.map(([name, type]) => [name, EMPTY[type]]));
  const given = script.outputs ? (asJson(script.outputs) as Outputs) : empty;
  const result: Outputs = { result: `result of ${step.id}`, ...given };
  if (step.do.kind === "command") {
    const streams = { stdout: asText(result.result!), stderr: "", latency_ms: 0 };
    result.process = { exit_code: Number(fails), success: !fails, ...streams, ...(given.process as Outputs) };
  }
  const fault = fails ? error : declaredOutputs(result, action.output_types).error;
  return { state: fault === undefined ? "succeeded" : "failed", result, error: fault };
}

export function rehearse(graph: PlanGraph, settings: Settings, scripts: Map<string, Script>): Rehearsal {
  const actions = new Map<number, Action>();
  const reader = (state: TaskState) => (ref: OutputRef) =>
    readOutput(graph, state, ref, (attempt) => attempt.result ?? {});
  const state = simulate(graph, settings, (at, now) => {
    const step = graph.steps[at] as ActionStep;
    try {
      actions.set(at, evaluate({ map: step.do.with }, reader(now)) as Action);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { state: "failed", error: messageOf(error) };
    }
    return scriptedReport(
      step,
      actions.get(at)!,
      scripts.get(step.id) ?? scripts.get(writtenName(step.id)) ?? {},
      now.steps[at]!.attempts.length,
    );
  });
  return { graph, state, actions, read: reader(state) };
}
