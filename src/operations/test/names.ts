import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import type { StepExpectation, TestCase } from "../../formats/toml/test-case.js";
import type { Action } from "../../plan/action.js";
import { plannedId, repetitionOf, writtenName } from "../../plan/copies.js";
import { evaluate } from "../../plan/expr.js";
import type { PlanGraph } from "../../plan/graph.js";
import { suggest } from "../../plan/nearest.js";
import { type ActionStep, isAction, type Step } from "../../plan/plan.js";
import { quote, someOf } from "../../plan/refusal.js";

/** The outputs that a script can give a step. Undefined for kinds whose fields come from outside. */
function scriptableOutputs({ do: { kind, with: given } }: ActionStep): string[] | undefined {
  if (kind === "environment" || kind === "delivery") return undefined;
  const types = evaluate(given.output_types ?? null, () => null) as Action["output_types"];
  return ["result", ...(kind === "command" ? ["process"] : []), ...Object.keys(types ?? {})];
}

function appliesTo(key: keyof StepExpectation, step: Step): boolean {
  if (!isAction(step)) return key === "state" || (key === "outputs" && step.do.group.each !== undefined);
  if (key === "roles") return step.do.kind === "agent";
  if (key === "command_contains") return "command" in step.do.with;
  return key !== "instructions_contain" || "instructions" in step.do.with;
}

/** Reports each step and output that a case names and its plan lacks, so that no line of a case is ignored. */
export function checkNames({ steps = {}, expect }: TestCase, graph: PlanGraph, report: Report): void {
  // Of a step that repeats, a script means the body and an expectation the whole.
  const bodies = new Map(graph.steps.map((step) => [writtenName(step.id), step]));
  const stepAt = (path: KeyPath, id: string): Step | undefined => {
    const at = graph.position.get(plannedId(id));
    const body = bodies.get(id);
    if (body && (at === undefined || path[0] === "steps")) return body;
    if (at !== undefined) return graph.steps[at];
    const ids = [...bodies.keys()];
    const hint = suggest(id, ids, `its steps are ${someOf(ids)}`);
    report(
      { path, key: true },
      { code: "unknown-step", message: `the template has no step ${quote(id)}`, hint },
    );
    return undefined;
  };
  const checkOutputs = (path: KeyPath, owner: string, given: object, known: string[]): void => {
    for (const name of Object.keys(given).filter((each) => !known.includes(each))) {
      const otherwise =
        known.length > 0 ? `it has ${someOf(known)}` : "declare it in the template's [outputs]";
      report(
        { path: [...path, "outputs", name], key: true },
        {
          code: "bad-reference",
          message: `${owner} has no output ${quote(name)}`,
          hint: suggest(name, known, otherwise),
        },
      );
    }
  };
  const misplaced = (path: KeyPath, step: Step, message: string): void => {
    const inside = graph.steps.filter((other) => other.in === step.id).map(({ id }) => quote(id));
    const hint = isAction(step)
      ? "remove it, or move it to another step"
      : repetitionOf(step)
        ? `name one of its copies, as in ${quote(`${step.id}[1]`)}`
        : `name one of its steps: ${someOf(inside)}`;
    report({ path, key: true }, { code: "misplaced-key", message, hint });
  };

  for (const [id, { outputs = {} }] of Object.entries(steps)) {
    const step = stepAt(["steps", id], id);
    if (!step) continue;
    if (!isAction(step))
      misplaced(["steps", id], step, `${quote(id)} is an inclusion, whose outcome follows from its steps`);
    const known = isAction(step) && scriptableOutputs(step);
    if (known) checkOutputs(["steps", id], `the step ${quote(id)}`, outputs, known);
  }
  checkOutputs(["expect"], "the template", expect.outputs ?? {}, Object.keys(graph.plan.outputs));
  for (const [id, expectation] of Object.entries(expect.steps ?? {})) {
    const path = ["expect", "steps", id];
    const step = stepAt(path, id);
    if (!step) continue;
    const what = isAction(step)
      ? `the ${step.do.kind} step`
      : repetitionOf(step)
        ? "the repeated step"
        : "the inclusion";
    for (const key of Object.keys(expectation) as (keyof StepExpectation)[])
      if (!appliesTo(key, step))
        misplaced([...path, key], step, `${key} does not apply to ${what} ${quote(id)}`);
  }
}
