/** A Hydra file as its author meant it: keys checked, and `defaults` applied. */

import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { quote } from "../../plan/refusal.js";
import { isTable } from "../is-table.js";
import type { YamlDocument } from "../yaml/document.js";
import { type Read, readMapping, withoutDefaults } from "../yaml/values.js";
import { inputText } from "./inputs.js";
import {
  defaultKeys,
  FOREIGN_KEYS,
  inputKeys,
  loopKeys,
  STEP_DEFAULTS,
  stepKeys,
  topKeys,
} from "./schema.js";

type Defaulted =
  "id" | "prompt" | "after" | "inject" | "routes" | "allowed_tools" | "retry" | "max_iterations";

export type StepSpec = Read<typeof stepKeys> &
  Required<Pick<Read<typeof stepKeys>, Defaulted>> & { index: number };
export type LoopSpec = Read<typeof loopKeys> &
  Required<Pick<Read<typeof loopKeys>, "id" | "body" | "until" | "max_rounds">>;

export interface Pipeline extends Omit<Read<typeof topKeys>, "inputs" | "steps" | "loops" | "defaults"> {
  version: 1 | 2;
  inputs: Record<string, { required?: boolean; default?: string }>;
  steps: StepSpec[];
  loops: LoopSpec[];
}

export const pathOf = (step: StepSpec, ...rest: KeyPath): KeyPath => ["steps", step.index, ...rest];

export const isRouted = (step: StepSpec): boolean => step.trigger === "route";

function refuseForeignKeys(raw: unknown, at: KeyPath, version: 1 | 2, report: Report): void {
  for (const key of FOREIGN_KEYS[version].filter((each) => isTable(raw) && each in raw)) {
    const hint =
      version === 1
        ? "add `version: 2`, or remove it"
        : "use verdict, when and loops in its place, or remove `version: 2`";
    report(
      { path: [...at, key], key: true },
      { code: "unknown-key", message: `version ${version} has no key ${quote(key)}`, hint },
    );
  }
}

export function readPipeline(document: YamlDocument): Pipeline {
  const { data, report } = document;
  const {
    description: _,
    defaults: rawDefaults = {},
    ...top
  } = readMapping(topKeys, data, [], report, ["steps"])!;
  const version = top.version ?? 1;
  if (version === 1) refuseForeignKeys({ ...("loops" in data! && { loops: null }) }, [], version, report);
  refuseForeignKeys(
    version === 2 && "max_iterations" in rawDefaults && { max_iterations: null },
    ["defaults"],
    version,
    report,
  );
  const defaults = readMapping(defaultKeys, rawDefaults, ["defaults"], report);
  const inputs = Object.entries(top.inputs ?? {}).map(([name, raw]) => {
    const input = readMapping(inputKeys, raw ?? {}, ["inputs", name], report) ?? {};
    const preset = inputText(document, ["inputs", name, "default"], input.default);
    return [name, { required: input.required || undefined, default: preset }];
  });
  const steps = (top.steps ?? []).flatMap((raw, index) => {
    refuseForeignKeys(raw, ["steps", index], version, report);
    const { description: _, ...own } =
      readMapping(stepKeys, raw, ["steps", index], report, ["id", "prompt"]) ?? {};
    // A key with no value lifts the file's default.
    const inherited = Object.entries(defaults ?? {}).filter(([key]) => !isTable(raw) || raw[key] !== null);
    const step = { prompt: "", ...STEP_DEFAULTS[version], ...Object.fromEntries(inherited), ...own, index };
    if (isTable(raw) && raw.max_iterations === null) step.max_iterations = 0;
    return step.id === undefined ? [] : (step as StepSpec);
  });
  const loops = (top.loops ?? []).map(
    (raw, index) =>
      readMapping(loopKeys, raw, ["loops", index], report, ["id", "body", "until", "max_rounds"]) as LoopSpec,
  );
  return { ...top, version, inputs: Object.fromEntries(inputs), steps, loops };
}

export function meaningOf({ steps, loops, ...top }: Pipeline): unknown {
  return {
    ...withoutDefaults(top, {
      workdir: ".",
      inputs: {},
      mcp_servers: {},
      system_prompt: "",
      user_preamble: "",
    }),
    steps: steps.map(({ index: _, ...step }) => withoutDefaults(step, STEP_DEFAULTS[top.version])),
    loops:
      loops.length > 0
        ? loops.map((loop) => withoutDefaults(loop ?? {}, { on_exhausted: "fail" }))
        : undefined,
  };
}
