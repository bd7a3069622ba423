/** Compiling a YAML file, with the values that its flags give. */

import { dirname, resolve } from "node:path";
import { isError, locateAll } from "../compiler/diagnostic.js";
import { displayPath, readTextFile, withoutBom } from "../formats/text-file.js";
import { type CompiledWorkflow, compileWorkflow, readVariableFile } from "../formats/workflow.js";
import type { Json } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import { toolNames } from "../settings/tools.js";
import { InvalidFiles } from "./errors.js";
import type { Place } from "./operation.js";
import { parseArgs, refuseIfTooDeep } from "./parse-args.js";
import type { Project } from "./project.js";
import type { Values } from "./values.js";

const DEEPEST_ARGS = 64;

function argsOf({ args, argsFile }: Values): Json | undefined {
  if (args !== undefined && argsFile !== undefined)
    throw new Refusal("the input is given twice", "use one of --args and --args-file");
  let value = args as Json | undefined;
  if (argsFile !== undefined) {
    const { text, fault } = readTextFile(resolve(argsFile));
    if (fault) throw new Refusal(`--args-file ${argsFile}: ${fault.message}`, String(fault.hint));
    value = parseArgs(withoutBom(text), `--args-file ${argsFile}`);
  }
  refuseIfTooDeep(value, "the input", DEEPEST_ARGS);
  return value;
}

/** The values without their files: what a task keeps, so that it can be compiled again. */
export async function resolvedValues(
  values: Values,
  inputs: Record<string, string>,
  place: Place,
): Promise<{ inputs: Record<string, string>; args?: Json }> {
  const args = argsOf(values);
  if (values.varFile === undefined) return { inputs, args };
  const path = resolve(values.varFile);
  const read = await readVariableFile(path, displayPath(path, place.repo));
  if (read.document.problems.some(isError)) throw new InvalidFiles(await locateAll(read.document.problems));
  return { inputs: { ...read.inputs, ...inputs }, args };
}

/** Where `config/` is looked for: around the file, in the current folder, and at the top of the repository. */
export function rootsOf(file: string, { start, repo }: Place): string[] {
  const [, around] = /^(.*)\/config\/workflows(\/|$)/.exec(dirname(file)) ?? [];
  return [...(around === undefined ? [] : [around || "/"]), start, repo];
}

export function compileWorkflowFile(
  { place, settings }: Project,
  path: string,
  values: { inputs: Record<string, string>; args?: Json },
): Promise<CompiledWorkflow> {
  return compileWorkflow(path, displayPath(path, place.repo), {
    ...values,
    roots: rootsOf(path, place),
    roles: Object.keys(settings.executors),
    tools: toolNames(settings),
  });
}
