import type { KeyPath, Report, Source } from "../../compiler/diagnostic.js";
import type { StepSpec, TemplateStep } from "../../compiler/template.js";
import { normalizePath, pathFault } from "../../plan/paths.js";
import { quote } from "../../plan/refusal.js";
import { isTable, missingKey, readTable, readValue } from "../table.js";
import { misplacement } from "./placement.js";
import { anyTable, ENVIRONMENT_DEFAULTS, environmentKeys, STEP_DEFAULTS, stepKeys } from "./schema.js";

/** Reads an `instructions_file`, or reports at `path` why it cannot. */
export type PromptReader = (file: string, path: KeyPath) => { text: string; source: Source } | undefined;

const PATH_KEYS = ["scope", "protect", "artifacts"] as const;
/** Without these, what the step or its readers seem to lack may be there after all. */
const STRUCTURAL_KEYS = ["kind", "needs", "template", "inputs", "output_types"];

function withoutDefaults(
  table: Record<string, unknown>,
  defaults: Record<string, unknown>,
): Record<string, unknown> {
  const kept: Record<string, unknown> = {};
  for (const key in table) {
    const value = table[key];
    const isEmpty = Array.isArray(value)
      ? value.length === 0
      : typeof value === "object" && Object.keys(value!).length === 0;
    if (!isEmpty && value !== defaults[key] && key !== "description") kept[key] = value;
  }
  return kept;
}

function readPaths(key: (typeof PATH_KEYS)[number], paths: string[], at: KeyPath, report: Report): string[] {
  paths.forEach((path, index) => {
    const refuse = (fault: string, hint: string): void =>
      report(
        { path: [...at, key, index] },
        { code: "invalid-value", message: `${quote(path)} in ${key} ${fault}`, hint },
      );
    const fault = pathFault(path);
    if (fault) refuse(fault, 'write a path relative to the repository\'s root, with "/" between its parts');
    else if (key !== "protect" && path.includes("*")) {
      refuse(
        "is a glob",
        key === "scope" ? 'paths are literal: name a folder such as "src", or "." for all' : "name each file",
      );
    } else if (/\{\{.*\}\}|\$\{.*\}/.test(path))
      refuse("holds a placeholder", "paths are literal: write the path itself");
  });
  return [...new Set(paths.map(normalizePath))];
}

function readEnvironment(raw: Record<string, unknown>, at: KeyPath, report: Report): StepSpec["environment"] {
  const table = readTable(environmentKeys, raw, at, report);
  for (const key of (raw.runner ?? "process") === "process" ? ["start", "test"] : ["test"]) {
    if (!(key in raw))
      report({ path: at, key: true }, missingKey(key, `add an argv, as in ${key} = ["npm", "${key}"]`));
  }
  if (
    (table.readiness_seconds ?? 0) >
    (table.timeout_seconds ?? (ENVIRONMENT_DEFAULTS.timeout_seconds as number))
  ) {
    const message = "readiness_seconds is more than timeout_seconds";
    report(
      { path: [...at, "readiness_seconds"] },
      { code: "invalid-value", message, hint: "lower it, or raise the timeout" },
    );
  }
  return withoutDefaults(table, ENVIRONMENT_DEFAULTS) as StepSpec["environment"];
}

function checkRequired(spec: StepSpec, raw: Record<string, unknown>, at: KeyPath, report: Report): void {
  const noArgv = raw.command === undefined || (Array.isArray(raw.command) && !raw.command[0]);
  if (spec.kind === "command" && noArgv) {
    const hint = 'add an argv, as in command = ["npm", "test"]';
    report(
      { path: [...at, raw.command ? "command" : "kind"] },
      { code: "invalid-value", message: "a command step has nothing to run", hint },
    );
  }
  if (spec.kind === "environment" && raw.environment === undefined) {
    report(
      { path: [...at, "kind"] },
      missingKey("environment", "add [steps.environment] with start and test"),
    );
  }
}

export function readStep(
  raw: unknown,
  index: number,
  readPrompt: PromptReader,
  report: Report,
): TemplateStep | undefined {
  const at = ["steps", index];
  if (!isTable(raw)) return void readValue(anyTable, raw, at, report);
  const table = readTable(stepKeys, raw, at, report);
  const spec = withoutDefaults(table, STEP_DEFAULTS) as unknown as StepSpec & { instructions_file?: string };
  const step: TemplateStep = { spec, index };
  if (STRUCTURAL_KEYS.some((key) => key in raw && !(key in table))) step.damaged = true;
  if (raw.id === undefined) report({ path: at }, missingKey("id", 'name the step, as in id = "build"'));
  spec.id ??= `(step ${index + 1})`;

  if (!step.damaged) {
    for (const key in spec) {
      const finding = misplacement(key, spec);
      if (finding) report({ path: [...at, key], key: true }, finding);
    }
    if (spec.template === undefined) checkRequired(spec, raw, at, report);
  }
  for (const key of PATH_KEYS) if (spec[key]) spec[key] = readPaths(key, spec[key], at, report);
  if (table.environment)
    spec.environment = readEnvironment(table.environment, [...at, "environment"], report);
  if (spec.instructions_file !== undefined) {
    const path = [...at, "instructions_file"];
    if (spec.instructions) {
      const message = "a step takes instructions or instructions_file, not both";
      report({ path, key: true }, { code: "misplaced-key", message, hint: "remove one of the two" });
    }
    const prompt = readPrompt(spec.instructions_file, path);
    delete spec.instructions_file;
    if (prompt?.text) [spec.instructions, step.instructionsSource] = [prompt.text, prompt.source];
  }
  return step;
}
