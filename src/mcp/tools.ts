import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod/mini";
import type { Entry } from "../operations/registry.js";

/** The arguments that mean the same in every operation that has them. */
const ARGUMENTS: Record<string, string> = {
  repo: "A folder in the repository. The default is the one that the server was started in.",
  task: 'A task\'s id, the start of one, or "last".',
  template: "A template's name, or the path of its file.",
  objective: "What the task should do: the template's input {{task}}.",
  objective_file: "A file to read the objective from.",
  inputs: "The template's other inputs, by name.",
  var_file: "For a YAML file: a YAML file with more inputs.",
  args: "For a YAML file whose steps have a type: its input, as any JSON.",
  args_file: "A file to read args from.",
  base: "A git revision.",
  concurrency: "How many steps may run at once.",
  expect: "Start nothing unless the plan has this hash.",
  unlocked: "Run although a template differs from the lock file.",
  after: "Only those whose seq is above this.",
  timeout_secs: "How long to wait for the task to stop. The default is 30.",
  max_bytes: "How much of the end to return. The default is 65536.",
};

export async function toolOf(name: string, { description, readOnly, load }: Entry): Promise<Tool> {
  const { definitions: _, ...schema } = z.toJSONSchema((await load()).input, {
    target: "draft-7",
    io: "input",
  });
  const properties = Object.entries(schema.properties ?? {}).map(([key, property]) => [
    key,
    // Only "any JSON" is recursive, and some model APIs refuse a schema that has references.
    {
      ...(JSON.stringify(property).includes('"$ref"') ? {} : (property as object)),
      description: ARGUMENTS[key],
    },
  ]);
  return {
    name,
    description,
    inputSchema: { ...schema, type: "object", properties: Object.fromEntries(properties) },
    annotations: readOnly && { readOnlyHint: true },
  };
}
