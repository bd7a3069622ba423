import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type Diagnostic, isError, locateAll } from "../../compiler/diagnostic.js";
import { suggest } from "../../plan/nearest.js";
import { quote, Refusal } from "../../plan/refusal.js";
import { Extract } from "../../workspace/extract.js";
import type { Repository } from "../../workspace/repository.js";
import type { Place } from "../operation.js";
import { Project } from "../project.js";
import { promptFilesOf } from "../prompt-files.js";
import { comparePlans, NO_PLAN, type PlanChanges } from "./compare.js";
import { checkDeclared, compileDraft, type Draft } from "./drafts.js";

export interface TemplateChanges extends PlanChanges {
  template: string;
  /** `repaired` had errors before, so all of it counts as added. `broken` has errors now, so nothing is compared. */
  status: "added" | "removed" | "changed" | "repaired" | "broken";
  /** The errors of a repaired or broken template. */
  diagnostics: Diagnostic[];
}

/** One template, by its name or else by the first of `files` that exists. They are relative to the repository. */
export interface Selection {
  name: string;
  files: string[];
}

export function selectionOf(project: Project, name: string): Selection {
  const { repo } = project.place;
  if (project.workflowAt(name))
    throw new Refusal(
      "--base compares only TOML templates",
      "compare a YAML file with a task or another file: `horde diff last FILE`",
    );
  const found = project.pathOf(name);
  const paths = found === undefined ? [resolve(name), resolve(repo, name)] : [found];
  const files = /\/|\.\w+$/.test(name) ? paths.map((path) => relative(repo, path)) : [];
  if (found !== undefined && files[0]!.startsWith("../"))
    throw new Refusal(
      `${quote(name)} lies outside the repository, so no revision has it`,
      "compare it with another template: horde diff A B",
    );
  return { name, files: files.filter((file) => !file.startsWith("../")) };
}

/** The project as a commit has it. Only what templates read is written out, however large the repository is. */
export function withProjectAt<T>(
  { repository, commit, place }: { repository: Repository; commit: string; place: Place },
  files: string[],
  work: (project: Project) => Promise<T>,
): Promise<T> {
  return Extract.of(repository, commit, async (extract) => {
    await extract.add([".horde", ".horde.toml", ...files]);
    const project = new Project({ ...place, repo: extract.root });
    const templates = [...project.catalog.project.map(({ file }) => file), ...files];
    await extract.add(templates.flatMap((template) => promptFilesOf(extract.root, template)));
    return work(project);
  });
}

function draftOf(project: Project, { name, files }: Selection): Draft | undefined {
  const path = files.map((file) => join(project.place.repo, file)).find((each) => existsSync(each));
  const root =
    project.catalog.load(name) ?? (path === undefined ? undefined : project.catalog.loadFile(path));
  return root && { project, name, root };
}

async function compareTemplate(
  template: string,
  sides: (Draft | undefined)[],
  values: Record<string, string>,
): Promise<TemplateChanges | undefined> {
  const present = sides.filter((draft) => draft !== undefined);
  const [before, after] = sides.map((draft) => draft && compileDraft(draft, values, present));
  if (before?.pinned && before.pinned.hash === after?.pinned?.hash) return undefined;
  const faulty = [after, before].find((side) => side && !side.pinned);
  const diagnostics = await locateAll(faulty?.problems.filter(isError) ?? []);
  if (after && !after.pinned)
    return { template, status: "broken", ...comparePlans(NO_PLAN, NO_PLAN), diagnostics };
  const status = !after ? "removed" : !before ? "added" : faulty ? "repaired" : "changed";
  const changes = comparePlans(before?.pinned?.plan ?? NO_PLAN, after?.pinned?.plan ?? NO_PLAN);
  return { template, status, ...changes, diagnostics };
}

/** The templates whose plans differ between two states of a project, sorted by name. */
export async function compareProjects(
  projects: [before: Project, after: Project],
  values: Record<string, string>,
  only?: Selection,
): Promise<TemplateChanges[]> {
  const names = [...new Set(projects.flatMap(({ catalog }) => catalog.names()))].sort();
  const selections = only ? [only] : names.map((name) => ({ name, files: [] }));
  const pairs = selections.map((selection) => projects.map((project) => draftOf(project, selection)));
  const drafts = pairs.flat().filter((draft) => draft !== undefined);
  if (only && drafts.length === 0)
    throw new Refusal(
      `neither side has a template ${quote(only.name)}`,
      suggest(only.name, names, "see `horde templates`"),
    );
  checkDeclared(values, drafts);
  const found: TemplateChanges[] = [];
  for (const [index, { name }] of selections.entries()) {
    const changes = await compareTemplate(name, pairs[index]!, values);
    if (changes) found.push(changes);
  }
  return found;
}
