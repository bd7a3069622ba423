import { readControl } from "./control.js";
import type { Finding, Fragment, KeyPath, Place } from "./diagnostic.js";
import { type Scope, scanText } from "./scan.js";
import { keepValuesAsData } from "./shell/argv.js";
import type { Open, Text, UnitStep } from "./unit.js";

/** The keys that go into an action's `with` as they are. */
const LITERAL_KEYS = [
  "role",
  "tools",
  "skills",
  "session",
  "artifacts",
  "protect",
  "must_change",
  "workspace",
  "step_budget_seconds",
  "step_budget_exempt",
] as const;

const mapValues = <From, To>(
  table: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));

/**
 * Scans a step's texts into `step.values`. Returns the step as it is pinned: with its texts
 * scanned, so that spelling does not count, but before any rewriting that a release could change.
 */
export function readValues(
  step: UnitStep,
  outer: Scope,
  reportAt: (place: Place, finding: Finding) => void,
): object {
  const { spec, values } = step;
  const { source } = outer.unit.template;
  const scope = readControl(step, outer, (site, finding) => reportAt({ source, site }, finding));
  const placeOf = (path: KeyPath, fragment?: Fragment): Place =>
    path[0] === "instructions" && step.instructionsSource
      ? { source: step.instructionsSource, site: { path: [], fragment } }
      : { source, site: { path: ["steps", step.index, ...path], fragment } };
  const text = (written: string, ...path: KeyPath): Text =>
    scanText(written, scope, (part, finding) => reportAt(placeOf(path, part), finding));
  const texts = (list: string[], ...path: KeyPath): Text[] =>
    list.map((item, index) => text(item, ...path, index));
  const argv = (words: Text[], ...path: KeyPath): Text[] =>
    keepValuesAsData(words, (index, finding) => reportAt(placeOf([...path, index]), finding));

  const pinned: Record<string, unknown> = { ...spec };
  if (step.control) {
    const { if: condition, until, over } = step.control;
    Object.assign(pinned, {
      if: condition,
      loop: spec.loop && { ...spec.loop, until },
      for_each: spec.for_each && { ...spec.for_each, over },
    });
  }
  if (spec.scope?.some((path) => path.includes("{{")))
    pinned.scope = step.openScope = texts(spec.scope, "scope");
  if (spec.template !== undefined) {
    if (spec.inputs)
      pinned.inputs = step.values = mapValues(spec.inputs, (value, name) => text(value, "inputs", name));
    return pinned;
  }
  for (const key of LITERAL_KEYS) if (spec[key] !== undefined) values[key] = spec[key];
  if (spec.output_types) values.output_types = { map: spec.output_types };
  if (spec.instructions) pinned.instructions = values.instructions = text(spec.instructions, "instructions");
  if (spec.acceptance) pinned.acceptance = values.acceptance = texts(spec.acceptance, "acceptance");
  if (spec.env) {
    const env = mapValues(spec.env, (value, name) => text(value, "env", name));
    pinned.env = env;
    values.env = { map: env };
  }
  if (spec.command) {
    const command = texts(spec.command, "command");
    pinned.command = command;
    values.command = argv(command, "command");
  }
  if (spec.checks) {
    const checks = spec.checks.map((check, index) => texts(check, "checks", index));
    pinned.checks = checks;
    values.checks = checks.map((check, index) => argv(check, "checks", index));
  }
  if (spec.compensate) {
    // What is to be undone is often in the step's own outputs.
    const own = { ...scope, isNeed: (id: string) => (id === spec.id && !spec.for_each) || scope.isNeed(id) };
    const words = spec.compensate.map((word, index) =>
      scanText(word, own, (part, finding) => reportAt(placeOf(["compensate", index], part), finding)),
    );
    pinned.compensate = words;
    values.compensate = argv(words, "compensate");
  }
  if (spec.environment) {
    const isArgv = (key: string): boolean => key === "start" || key === "test";
    const table = mapValues(spec.environment, (value, key) =>
      isArgv(key) ? texts(value as string[], "environment", key) : (value as Open),
    );
    pinned.environment = table;
    values.environment = {
      map: mapValues(table, (value, key) =>
        isArgv(key) ? argv(value as Text[], "environment", key) : value,
      ),
    };
  }
  return pinned;
}
