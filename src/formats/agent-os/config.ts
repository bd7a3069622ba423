/** The other files of an agent-os project. */
import { existsSync, readdirSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { readTextFile } from "../text-file.js";
import { parseYaml } from "../yaml/document.js";

/** A link to a folder is not followed, since it may lead in a circle. */
export function filesUnder(folder: string): string[] {
  return (existsSync(`${folder}/`) ? readdirSync(folder, { withFileTypes: true }) : []).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name),
  );
}

/** The YAML files of a folder in the first `config/` that has it, in order. */
export function pathsIn(roots: string[], folder: string): string[] {
  const top = roots.map((root) => join(root, "config", folder)).find((path) => existsSync(`${path}/`));
  return (top ? filesUnder(top) : []).filter((path) => /^[^.].*\.ya?ml$/i.test(basename(path))).sort();
}

export const nameOf = (path: string, data?: Record<string, unknown>): string =>
  typeof data?.name === "string" ? data.name : parse(path).name;

/** A broken file has no data, so that it fails only what uses it. */
export function filesIn(
  roots: string[],
  folder: string,
): Promise<{ path: string; data?: Record<string, unknown> }[]> {
  return Promise.all(
    pathsIn(roots, folder).map(async (path) => ({
      path,
      data: (await parseYaml(path, readTextFile(path))).data,
    })),
  );
}

/** By name. */
export async function workflowFiles(roots: string[]): Promise<Map<string, string>> {
  const files = await filesIn(roots, "workflows");
  return new Map(files.map(({ path, data }) => [nameOf(path, data), path]));
}

/** By name, the workflow that each starts unless it is given another. Empty if it has none. */
export async function workflowTools(roots: string[]): Promise<Map<string, string>> {
  const tools = (await filesIn(roots, "agents")).flatMap(({ data }) =>
    data?.kind === "workflow_tool" ? [data] : [],
  );
  return new Map([
    ["workflow_tool", ""],
    ...tools.map(({ name, workflow = "" }): [string, string] => [String(name), String(workflow)]),
  ]);
}
