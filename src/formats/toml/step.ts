import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { isDamaged, type StepSpec, type TemplateStep } from "../../compiler/template.js";
import { normalizePath, pathFault } from "../../plan/paths.js";
import { quote } from "../../plan/refusal.js";
import { missingKey } from "../findings.js";
import { isTable } from "../is-table.js";
import { readTable, readValue, unreadKeys } from "../table.js";
import { misplacement } from "./placement.js";
import type { PromptReader } from "./prompt-file.js";
import { anyTable, ENVIRONMENT_DEFAULTS, environmentKeys, STEP_DEFAULTS, stepKeys } from "./schema.js";

const PATH_KEYS = ["scope", "protect", "artifacts"] as const;

const scalar = (value: unknown): unknown => (typeof value === "object" || value === "" ? undefined : value);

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
    } else if (key === "scope" ? /\$\{.*\}/.test(path) : /\{\{.*\}\}|\$\{.*\}/.test(path))
      refuse("holds a placeholder", "paths are literal: write the path itself");
  });
  return [...new Set(paths.map(normalizePath))];
}

function readEnvironment(raw: Record<string, unknown>, at: KeyPath, report: Report): StepSpec["environment"] {
  const table = readTable(environmentKeys, raw, at, report);
  const unread = unreadKeys(environmentKeys, raw, table);
  for (const key of (raw.runner ?? "process") === "process" ? ["start", "test"] : ["test"]) {
    if (!(key in table) && !unread.includes(key))
      report({ path: at, key: true }, missingKey(key, `add an argv, as in ${key} = ["npm", "${key}"]`));
  }
  const timeout = table.timeout_seconds ?? (ENVIRONMENT_DEFAULTS.timeout_seconds as number);
  // The default is let through, since writing it out changes nothing.
  if (
    table.readiness_seconds !== ENVIRONMENT_DEFAULTS.readiness_seconds &&
    (table.readiness_seconds ?? 0) > timeout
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
  if (spec.kind === "command" && !spec.command?.[0]) {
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
  if (!isTable(raw)) return void readValue(anyTable(), raw, at, report);
  let isSound = true;
  const table = readTable(stepKeys, raw, at, (site, finding) => {
    isSound = false;
    report(site, finding);
  });
  const spec = withoutDefaults(table, STEP_DEFAULTS) as unknown as StepSpec & { instructions_file?: string };
  const step: TemplateStep = { spec, index };
  if (!isSound) step.damaged = unreadKeys(stepKeys, raw, table);
  if (raw.id === undefined) report({ path: at }, missingKey("id", 'name the step, as in id = "build"'));
  // Other steps most likely call it by what was written, so they need not be reported too.
  spec.id ??= String(scalar(raw.id) ?? scalar(raw.name) ?? `(step ${index + 1})`);
  if (!table.inputs && isTable(raw.inputs))
    spec.inputs = Object.fromEntries(
      Object.entries(raw.inputs).map(([name, value]) => [name, String(scalar(value) ?? "")]),
    );

  if (!isDamaged(step, "kind", "template")) {
    for (const key in spec) {
      const finding = misplacement(key, spec);
      if (finding) report({ path: [...at, key], key: true }, finding);
    }
    if (spec.template === undefined && !isDamaged(step, "command", "environment"))
      checkRequired(spec, raw, at, report);
  }
  for (const key of PATH_KEYS) if (spec[key]) spec[key] = readPaths(key, spec[key], at, report);
  if (table.loop) spec.loop = withoutDefaults(table.loop, { on_max: "fail" }) as StepSpec["loop"];
  if (table.for_each) {
    const { max_failures, as = "item", ...each } = table.for_each;
    spec.for_each = { ...each, as, ...(max_failures && { max_failures }) };
  }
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
    if (prompt) [spec.instructions, step.instructionsSource] = [prompt.text, prompt.source];
  }
  return step;
}
