import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import type { Report } from "../../compiler/diagnostic.js";
import { notAChoice } from "../../compiler/expand.js";
import type { InputSpec, Loaded } from "../../compiler/template.js";
import { isWithin } from "../../plan/paths.js";
import { quote } from "../../plan/refusal.js";
import { isTable, missingKey, readTable, readValue } from "../table.js";
import { displayPath, readTextFile, sourceOf, withoutBom } from "../text-file.js";
import type { TomlDocument } from "./document.js";
import { anyTable, inputKeys, inputList, inputName, templateKeys } from "./schema.js";
import { type PromptReader, readStep } from "./step.js";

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
      readValue(anyTable, entry, at, report) ?? {},
      at,
      report,
    );
    if (preset !== undefined && choices && !choices.includes(preset))
      report({ path: [...at, "default"] }, notAChoice(name, preset, choices));
    inputs.set(name, { default: preset, choices });
  }
  return inputs;
}

/** A prompt becomes part of the plan, which is stored and shown, so it may not be any file on the machine. */
function promptReader(templatePath: string, repo: string, report: Report): PromptReader {
  return (file, path) => {
    const refuse = (message: string, hint: string): undefined =>
      void report({ path }, { code: "invalid-value", message, hint });
    const folder = dirname(templatePath);
    const full = resolve(folder, file);
    if (isAbsolute(file))
      return refuse(`${quote(file)} is an absolute path`, "write it relative to the template");
    if (!existsSync(full))
      return refuse(`there is no file ${displayPath(full, repo)}`, "write its path relative to the template");
    if (![repo, folder].some((root) => isWithin(realpathSync(full), realpathSync(root)))) {
      return refuse(
        `${quote(file)} lies outside the repository and the template's folder`,
        "copy it next to the template",
      );
    }
    const { text, fault } = readTextFile(full);
    if (fault) return void report({ path }, { ...fault, message: `${file}: ${fault.message}` });
    return { text: withoutBom(text), source: sourceOf(displayPath(full, repo), text) };
  };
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
  const template = {
    name: top.name ?? source.file,
    version: top.version ?? "",
    description: top.description,
    inputs: readInputs(top.inputs, report),
    outputs: top.outputs ?? {},
    fallbacks: top.fallbacks ?? {},
    steps: (top.steps ?? []).flatMap((raw, index) => readStep(raw, index, readPrompt, report) ?? []),
    source,
  };
  return { template, problems };
}
