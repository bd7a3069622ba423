import { isDeepStrictEqual } from "node:util";
import type { KeyPath } from "../../compiler/diagnostic.js";
import type { StepExpectation, TestCase } from "../../formats/toml/test-case.js";
import { positionOf, writtenName } from "../../plan/copies.js";
import type { Json, OutputRef } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import { isCompensated } from "../../scheduler/rollback.js";
import { asJson, type Rehearsal } from "./rehearsal.js";

/** One expectation, against what happened. */
export interface Comparison {
  path: KeyPath;
  subject: string;
  relation: "equals" | "contains";
  expected: Json;
  /** Null if there is no such value, as for a step that did not run. */
  actual: Json;
  holds: boolean;
}

function equals(path: KeyPath, subject: string, wanted: unknown, actual: Json): Comparison[] {
  if (wanted === undefined) return [];
  const expected = asJson(wanted);
  return [
    { path, subject, relation: "equals", expected, actual, holds: isDeepStrictEqual(expected, actual) },
  ];
}

function contains(path: KeyPath, subject: string, parts: string[] = [], text?: string): Comparison[] {
  return parts.map((expected, index) => ({
    path: [...path, index],
    subject,
    relation: "contains",
    expected,
    actual: text ?? null,
    holds: text?.includes(expected) ?? false,
  }));
}

function valueOrNull({ read }: Rehearsal, ref: OutputRef): Json {
  try {
    return read(ref) ?? null;
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

function compareStep(rehearsal: Rehearsal, id: string, expected: StepExpectation): Comparison[] {
  const { graph, state } = rehearsal;
  // A step in a body means its last copy. One that was never made counts as not needed.
  const at = graph.position.get(id) ?? graph.steps.findLastIndex((step) => writtenName(step.id) === id);
  const { status, reason, attempts } = state.steps[at] ?? {
    status: "skipped",
    reason: "not_needed",
    attempts: [],
  };
  const action = rehearsal.actions.get(at);
  const about = (key: keyof StepExpectation, noun: string = key): [KeyPath, string] => [
    ["expect", "steps", id, key],
    `${noun} of ${id}`,
  ];
  return [
    ...equals(
      ...about("state"),
      expected.state,
      isCompensated(graph, state, at)
        ? "compensated"
        : expected.state === "skipped"
          ? status
          : (reason ?? status),
    ),
    ...equals(...about("attempts"), expected.attempts, attempts.length),
    ...equals(
      ...about("roles"),
      expected.roles,
      attempts.map(({ role }) => role ?? null),
    ),
    ...Object.entries(expected.outputs ?? {}).flatMap(([name, value]) => {
      const [path, subject] = about("outputs", `output ${name}`);
      return equals(
        [...path, name],
        subject,
        value,
        valueOrNull(rehearsal, { step: graph.steps[at]?.id ?? id, path: name.split(".") }),
      );
    }),
    ...contains(
      ...about("instructions_contain", "instructions"),
      expected.instructions_contain,
      action?.instructions,
    ),
    ...contains(
      ...about("command_contains", "command"),
      expected.command_contains,
      action?.command?.join(" "),
    ),
    ...contains(...about("error_contains", "error"), expected.error_contains, attempts.at(-1)?.error),
  ];
}

export function compare(
  rehearsal: Rehearsal,
  { status, outputs = {}, steps = {} }: TestCase["expect"],
): Comparison[] {
  const { graph, state } = rehearsal;
  return [
    ...equals(["expect", "status"], "status of the task", status, state.status),
    ...Object.entries(outputs).flatMap(([alias, value]) => {
      const ref = graph.plan.outputs[alias]!;
      // As in a summary, only a step that succeeded gives the task an output.
      const isGiven = state.steps[positionOf(graph, ref.step) ?? -1]?.status === "succeeded";
      const actual = isGiven ? valueOrNull(rehearsal, ref) : null;
      return equals(["expect", "outputs", alias], `output ${alias} of the task`, value, actual);
    }),
    ...Object.entries(steps).flatMap(([id, expected]) => compareStep(rehearsal, id, expected)),
  ];
}
