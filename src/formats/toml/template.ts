import type { Report } from "../../compiler/diagnostic.js";
import { notAChoice } from "../../compiler/expand.js";
import type { InputSpec, Loaded } from "../../compiler/template.js";
import { missingKey } from "../findings.js";
import { isTable } from "../is-table.js";
import { readTable, readValue, unreadKeys } from "../table.js";
import type { TomlDocument } from "./document.js";
import { promptReader } from "./prompt-file.js";
import { anyTable, inputKeys, inputList, inputName, templateKeys } from "./schema.js";
import { readStep } from "./step.js";

const REQUIRED = {
  name: 'add name = "my-template" above the first [header]',
  version: 'add version = "1.0.0" above the first [header]',
  steps: "add a [[steps]] table",
};

function readInputs(raw: unknown, report: Report): Map<string, InputSpec> {
  if (!isTable(raw))
    return new Map(readValue(inputList, raw ?? [], ["inputs"], report)?.map((name) => [name, {}]));
  const inputs = new Map<string, InputSpec>();
  for (const [name, entry] of Object.entries(raw)) {
    const at = ["inputs", name];
    readValue(inputName, name, at, report);
    const { default: preset, choices } = readTable(
      inputKeys,
      readValue(anyTable(), entry, at, report) ?? {},
      at,
      report,
    );
    if (preset !== undefined && choices && !choices.includes(preset))
      report({ path: [...at, "default"] }, notAChoice(name, preset, choices));
    inputs.set(name, { default: preset, choices });
  }
  return inputs;
}

/** `path` is where the document lies; prompt files are found from there. */
export function readTemplate(
  { data, source, problems, report }: TomlDocument,
  path: string,
  repo: string,
): Loaded {
  if (!data) return { problems };
  const top = readTable(templateKeys, data, [], report);
  for (const [key, hint] of Object.entries(REQUIRED))
    if (!(key in data)) report({ path: [] }, missingKey(key, hint));
  const readPrompt = promptReader(path, repo, report);
  const damaged = new Set(unreadKeys(templateKeys, data, top));
  if (!top.steps) damaged.add("steps");
  const reportInput: Report = (site, finding) => {
    damaged.add("inputs");
    report(site, finding);
  };
  const template = {
    name: top.name ?? source.file,
    version: top.version ?? "",
    description: top.description,
    inputs: readInputs(top.inputs, reportInput),
    outputs: top.outputs ?? {},
    fallbacks: top.fallbacks ?? {},
    budget: top.budget ?? {},
    triggers: top.triggers,
    steps: (top.steps ?? [])
      .map((raw, index) => readStep(raw, index, readPrompt, report))
      .filter((step) => step !== undefined),
    source,
    damaged,
  };
  return { template, problems };
}
