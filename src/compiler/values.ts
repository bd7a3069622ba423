import { readControl } from "./control.js";
import type { Finding, Fragment, KeyPath, Place } from "./diagnostic.js";
import { isPlainText, type Scope, scanText } from "./scan.js";
import { keepValuesAsData } from "./shell/argv.js";
import type { Open, Text, UnitStep } from "./unit.js";

/** The keys that go into an action's `with` as they are. */
const LITERAL_KEYS = new Set([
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
]);

const mapValues = <From, To>(
  table: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));

type ReportAt = (place: Place, finding: Finding) => void;

/** Scans the texts of one step. A `path` leads from the step to the text. */
class Scanner {
  constructor(
    private readonly step: UnitStep,
    private readonly scope: Scope,
    private readonly reportAt: ReportAt,
  ) {}

  text(written: string, ...path: KeyPath): Text {
    return scanText(written, this.scope, (part, finding) =>
      this.reportAt(this.#placeOf(path, part), finding),
    );
  }

  texts(list: string[], ...path: KeyPath): Text[] {
    return list.every(isPlainText) ? list : list.map((item, index) => this.text(item, ...path, index));
  }

  argv(words: Text[], ...path: KeyPath): Text[] {
    return keepValuesAsData(words, (index, finding) =>
      this.reportAt(this.#placeOf([...path, index]), finding),
    );
  }

  #placeOf(path: KeyPath, fragment?: Fragment): Place {
    const { instructionsSource, index } = this.step;
    return path[0] === "instructions" && instructionsSource
      ? { source: instructionsSource, site: { path: [], fragment } }
      : { source: this.scope.unit.template.source, site: { path: ["steps", index, ...path], fragment } };
  }
}

/**
 * Scans a step's texts into `step.values`. Returns the step as it is pinned: with its texts
 * scanned, so that spelling does not count, but before any rewriting that a release could change.
 */
export function readValues(step: UnitStep, outer: Scope, reportAt: ReportAt): object {
  const { spec, values } = step;
  const { source } = outer.unit.template;
  const scope = readControl(step, outer, (site, finding) => reportAt({ source, site }, finding));
  const scan = new Scanner(step, scope, reportAt);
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
    pinned.scope = step.openScope = scan.texts(spec.scope, "scope");
  if (spec.template !== undefined) {
    if (spec.inputs)
      pinned.inputs = step.values = mapValues(spec.inputs, (value, name) => scan.text(value, "inputs", name));
    return pinned;
  }
  for (const key in spec) if (LITERAL_KEYS.has(key)) values[key] = pinned[key] as Open;
  if (spec.output_types) values.output_types = { map: spec.output_types };
  if (spec.instructions)
    pinned.instructions = values.instructions = scan.text(spec.instructions, "instructions");
  if (spec.acceptance) pinned.acceptance = values.acceptance = scan.texts(spec.acceptance, "acceptance");
  if (spec.env) {
    const env = mapValues(spec.env, (value, name) => scan.text(value, "env", name));
    pinned.env = env;
    values.env = { map: env };
  }
  if (spec.command) {
    const command = scan.texts(spec.command, "command");
    pinned.command = command;
    values.command = scan.argv(command, "command");
  }
  if (spec.checks) {
    const checks = spec.checks.map((check, index) => scan.texts(check, "checks", index));
    pinned.checks = checks;
    values.checks = checks.map((check, index) => scan.argv(check, "checks", index));
  }
  if (spec.compensate) {
    // What is to be undone is often in the step's own outputs.
    const own = { ...scope, isNeed: (id: string) => (id === spec.id && !spec.for_each) || scope.isNeed(id) };
    const words = new Scanner(step, own, reportAt).texts(spec.compensate, "compensate");
    pinned.compensate = words;
    values.compensate = scan.argv(words, "compensate");
  }
  if (spec.environment) {
    const isArgv = (key: string): boolean => key === "start" || key === "test";
    const table = mapValues(spec.environment, (value, key) =>
      isArgv(key) ? scan.texts(value as string[], "environment", key) : (value as Open),
    );
    pinned.environment = table;
    values.environment = {
      map: mapValues(table, (value, key) =>
        isArgv(key) ? scan.argv(value as Text[], "environment", key) : value,
      ),
    };
  }
  return pinned;
}
