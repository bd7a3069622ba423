/** The keys that decide whether and how often a step runs: `if`, `loop` and `for_each`. */

import { bodyOf } from "../plan/copies.js";
import { literalOf } from "../plan/expr.js";
import { suggest } from "../plan/nearest.js";
import type { Json, OutputRef } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import { undoneBy } from "../plan/undo.js";
import { type NameResolver, parseCondition, unknownName } from "./condition.js";
import type { Finding, KeyPath, Report } from "./diagnostic.js";
import { type IsNeed, noSuchStep, outputOf, type Resolution, resolveReference } from "./references.js";
import { type Scope, scanText, variableHole } from "./scan.js";
import { ITERATION } from "./template.js";
import { findStep, type Open, type Unit, type UnitStep } from "./unit.js";

const STATUS = ".status";

/** `ID.FIELD`, or `ID.status`, which an empty path stands for unless the step declares such an output. */
function stepName(unit: Unit, name: string, isNeed: IsNeed): Resolution | undefined {
  const output = resolveReference(unit, name, isNeed);
  const id = name.endsWith(STATUS) ? name.slice(0, -STATUS.length) : undefined;
  if ((output && "step" in output) || id === undefined || !findStep(unit, id)) return output;
  if (isNeed(id)) return { step: id, path: [] };
  return {
    code: "bad-reference",
    message: `${quote(id)} is not a direct need of this step`,
    hint: `add ${quote(id)} to needs`,
  };
}

/** A loop's `until` sees the steps of its body by their own ids. */
function bodyName(step: UnitStep, body: string, name: string): Resolution | undefined {
  const inner = step.child && stepName(step.child, name, () => true);
  if (inner) return "step" in inner ? { ...inner, step: `${body}.${inner.step}` } : inner;
  const { id } = step.spec;
  if (!name.startsWith(`${id}.`)) return undefined;
  const path = name.slice(id.length + 1).split(".");
  const own = outputOf(
    { ...step, spec: { ...step.spec, loop: undefined, for_each: undefined } },
    body,
    path,
    false,
  );
  return "step" in own || name !== id + STATUS ? own : { step: body, path: [] };
}

function namesOf(scope: Scope, inBody?: (name: string) => Resolution | undefined, body?: Unit): NameResolver {
  return (name) => {
    const [, sort, rest = ""] = /^(inputs|steps)\.(.+)$/.exec(name) ?? [];
    if (sort === "steps")
      return (
        inBody?.(rest) ??
        stepName(scope.unit, rest, scope.isNeed) ??
        noSuchStep(body ?? scope.unit, rest, "write it as steps.ID.FIELD")
      );
    const variable = variableHole(sort ? rest : name, scope);
    if (variable) return variable;
    if (!sort)
      return unknownName(name, [
        ...(scope.variables ?? []),
        ...[...scope.inputs].map((input) => `inputs.${input}`),
      ]);
    scope.unit.used.add(rest);
    if (scope.inputs.has(rest)) return { input: rest };
    return {
      code: "unknown-input",
      message: `no input is named ${quote(rest)}`,
      hint: suggest(rest, scope.inputs, "declare it in inputs"),
    };
  };
}

function itemsOf(
  over: string | Json[],
  scope: Scope,
  report: (finding: Finding, path?: KeyPath) => void,
): Open {
  if (Array.isArray(over)) {
    return over.map((item, index) =>
      typeof item === "string"
        ? scanText(item, scope, (_, finding) => report(finding, [index]))
        : (literalOf(item) as Open),
    );
  }
  let isReported = false;
  const text = scanText(over, scope, (_, finding) => {
    isReported = true;
    report(finding);
  });
  const [only, more] = typeof text === "string" ? [] : text.parts;
  if (typeof only === "object" && more === undefined) return { value: only };
  if (!isReported)
    report({
      code: "invalid-value",
      message: "over must be an array, or one placeholder that gives an array",
      hint: 'write over = ["a", "b"] or over = "${list.items}"',
    });
  return [];
}

/** Fills in `step.control`. Returns the scope of the step's other texts, which also has its item and its iteration. */
export function readControl(step: UnitStep, outer: Scope, report: Report): Scope {
  const { id, if: condition, loop, for_each: each } = step.spec;
  if (undoneBy(id) !== undefined)
    report(
      { path: ["steps", step.index, "id"] },
      { code: "invalid-value", message: `${quote(id)} is named like an undo`, hint: "rename it" },
    );
  if (condition === undefined && !loop && !each) return outer;
  const at = (...path: KeyPath): KeyPath => ["steps", step.index, ...path];
  const parse = (source: string, names: NameResolver, ...path: KeyPath): Open =>
    parseCondition(source, names, (fragment, finding) => report({ path: at(...path), fragment }, finding));
  if (loop && each?.as === ITERATION)
    report(
      { path: at("for_each", "as") },
      {
        code: "invalid-value",
        message: `${quote(ITERATION)} is the number of the loop's pass`,
        hint: "give the item another name",
      },
    );
  const inner = { ...outer, variables: [...(each ? [each.as] : []), ...(loop ? [ITERATION] : [])] };
  const body = [each, loop].reduce((name, repeats) => (repeats ? bodyOf(name) : name), id);
  step.control = {
    if: condition === undefined ? undefined : parse(condition, namesOf(outer), "if"),
    over:
      each &&
      itemsOf(each.over, outer, (finding, path = []) =>
        report({ path: at("for_each", "over", ...path) }, finding),
      ),
    until:
      loop &&
      parse(
        loop.until,
        namesOf(inner, (name) => bodyName(step, body, name), step.child),
        "loop",
        "until",
      ),
  };
  const rival =
    loop || each ? [...outer.unit.byId.keys()].find((other) => other.startsWith(`${id}[`)) : undefined;
  if (rival !== undefined)
    report(
      { path: at("id") },
      {
        code: "duplicate-step",
        message: `the copies of ${quote(id)} could be named like ${quote(rival)}`,
        hint: "rename one of them",
      },
    );
  return inner;
}

/** The output of one item that `${id.results}` lists: its `result`, or for an inclusion its last step's. */
export function resultOfItem(step: UnitStep): OutputRef {
  return outputOf(
    { ...step, spec: { ...step.spec, for_each: undefined } },
    bodyOf(step.spec.id),
    ["result"],
    true,
  ) as OutputRef;
}
