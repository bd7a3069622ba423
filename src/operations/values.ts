import { resolve } from "node:path";
import * as z from "zod/mini";
import { OBJECTIVE } from "../compiler/template.js";
import { readTextFile, withoutBom } from "../formats/text-file.js";
import { Refusal } from "../plan/refusal.js";

export const EXAMPLE_OBJECTIVE = "example task";

/** What a template is compiled with. */
export const valueKeys = {
  objective: z.optional(z.string()),
  objectiveFile: z.optional(z.string()),
  inputs: z.optional(z.record(z.string(), z.string())),
  /** For YAML files: a file with more inputs, or the one input as JSON. */
  varFile: z.optional(z.string()),
  args: z.optional(z.unknown()),
  argsFile: z.optional(z.string()),
};

/** A template's name, or the path of its file. */
export const templateKey = z.string().check(z.minLength(1));

export type Values = z.infer<z.ZodMiniObject<typeof valueKeys>>;

function readObjective(path: string): string {
  const { text, fault } = readTextFile(resolve(path));
  if (fault) throw new Refusal(`--objective-file ${path}: ${fault.message}`, String(fault.hint));
  // The line break that an editor adds at the end is not part of the objective.
  return withoutBom(text).replace(/\n$/, "");
}

export function inputsOf({ objective, objectiveFile, inputs = {} }: Values): Record<string, string> {
  const given = [objective, objectiveFile, inputs[OBJECTIVE]].filter((value) => value !== undefined);
  if (given.length === 0) return inputs;
  if (given.length > 1)
    throw new Refusal(
      "the objective is given more than once",
      "use one of --objective, --objective-file and --input task=",
    );
  const text = objectiveFile === undefined ? given[0]! : readObjective(objectiveFile);
  if (text.trim() === "") throw new Refusal("the objective is empty", "say what the task should do");
  return { ...inputs, [OBJECTIVE]: text };
}
