import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Catalog, PROJECT_FOLDER } from "../formats/catalog.js";
import { failure, messageOf, quote, Refusal } from "../plan/refusal.js";

/** Adds a template to the project, replacing no file and no template. Returns its path in the repository. */
export function addTemplate(
  repo: string,
  name: string,
  content: string | Uint8Array,
  ifTaken: string,
): string {
  const taken = new Catalog(repo).project.find((entry) => entry.name === name);
  if (taken)
    throw new Refusal(`the project already has a template ${quote(name)}, in ${taken.file}`, ifTaken);
  const file = `${PROJECT_FOLDER}/${name}.toml`;
  try {
    mkdirSync(join(repo, PROJECT_FOLDER), { recursive: true });
    writeFileSync(join(repo, file), content, { flag: "wx" });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open")
      throw new Refusal(`${file} already exists`, "rename that file, then try again");
    throw failure(
      `cannot write ${file}: ${messageOf(error)}`,
      `check that ${PROJECT_FOLDER} is a folder that you may write to`,
    );
  }
  return file;
}
