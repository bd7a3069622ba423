import { dirname, join, resolve } from "node:path";
import { isTable } from "../formats/is-table.js";
import { readTextFile } from "../formats/text-file.js";
import { parseToml } from "../formats/toml/document.js";

/** The files that a template's steps name, whether or not they exist. They are relative to `root` if `template` is. */
export function promptFilesOf(root: string, template: string): string[] {
  const content = readTextFile(resolve(root, template));
  const steps = content.text.includes("instructions_file") && parseToml(template, content).data?.steps;
  return (Array.isArray(steps) ? steps : []).flatMap((step) =>
    isTable(step) && typeof step.instructions_file === "string"
      ? join(dirname(template), step.instructions_file)
      : [],
  );
}
