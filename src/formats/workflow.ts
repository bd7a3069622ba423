/** The way in to the YAML formats. Each is loaded only when a file needs it. */

import { parse } from "node:path";
import { type Compilation, pinPlan } from "../compiler/compile.js";
import { isError } from "../compiler/diagnostic.js";
import { canonicalJson, sha256Hex } from "../plan/hash.js";
import { MOST_STEPS } from "../plan/plan.js";
import { failure } from "../plan/refusal.js";
import { isTable } from "./is-table.js";
import { readTextFile } from "./text-file.js";
import { parseYaml, type YamlDocument } from "./yaml/document.js";
import type { Lowered, View, WorkflowRequest } from "./yaml/lowering.js";

interface Format {
  lower(document: YamlDocument, request: WorkflowRequest): Lowered | Promise<Lowered>;
  view?: View;
}

const FORMATS: Record<string, () => Promise<Format>> = {
  hydra: () => import("./hydra/hydra.js"),
  "agent-os": () => import("./agent-os/agent-os.js"),
};

export interface CompiledWorkflow extends Compilation {
  name?: string;
  format?: string;
}

export async function compileWorkflow(
  path: string,
  file: string,
  request: Omit<WorkflowRequest, "stem">,
): Promise<CompiledWorkflow> {
  const document = await parseYaml(file, readTextFile(path));
  const { data, problems, report } = document;
  if (!data) return { problems };
  const steps = Array.isArray(data.steps) ? data.steps : [];
  const format = steps.some((step) => isTable(step) && "type" in step) ? "agent-os" : "hydra";
  const { lower } = await FORMATS[format]!();
  const { name, version, meaning, plan } = await lower(document, {
    ...request,
    stem: parse(path).name,
  });
  if (plan && plan.steps.length > MOST_STEPS)
    report(
      { path: ["steps"], key: true },
      {
        code: "too-large",
        message: `the plan would have more than ${MOST_STEPS} steps`,
        hint: "split the file",
      },
    );
  const pins = { [`${name}@${version}`]: sha256Hex(canonicalJson(meaning)) };
  const pinned = plan && !problems.some(isError) ? pinPlan({ format: 1, pins, ...plan }) : undefined;
  return { problems, pins, pinned, name, format };
}

/** What writes a format's own records of a run, if it has any. */
export async function viewOf(format: string): Promise<View | undefined> {
  return (await FORMATS[format]!()).view;
}

/** The inputs in a YAML file of names and values. */
export async function readVariableFile(
  path: string,
  file: string,
): Promise<{ inputs: Record<string, string>; document: YamlDocument }> {
  const content = readTextFile(path);
  // A file with every line commented out gives no values.
  const isBlank = !content.fault && !/^\s*[^#\s\uFEFF]/m.test(content.text.replace(/^\uFEFF|^---$/gm, ""));
  const document = await parseYaml(file, isBlank ? { text: "{}" } : content);
  const { inputText } = await import("./hydra/inputs.js");
  const values = Object.entries(document.data ?? {}).map(([key, value]) => [
    key,
    inputText(document, [key], value),
  ]);
  return { inputs: Object.fromEntries(values.filter(([, value]) => value !== undefined)), document };
}

/** The file of the workflow that a tool step starts. */
export async function workflowNamed(roots: string[], name: string): Promise<string> {
  const { workflowFiles } = await import("./agent-os/config.js");
  const files = await workflowFiles(roots);
  if (files.has(name)) return files.get(name)!;
  throw failure(
    `no workflow in config/workflows is named ${JSON.stringify(name)}`,
    `use one of: ${[...files.keys()].join(", ")}`,
  );
}
