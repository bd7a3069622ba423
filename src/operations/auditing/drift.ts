import { resolve } from "node:path";
import type { Archive } from "../../audit/archive.js";
import type { TaskRecord } from "../../audit/record.js";
import { BUILTIN_PREFIX } from "../../compiler/template.js";
import type { Plan } from "../../plan/plan.js";
import type { Place } from "../operation.js";
import { Project } from "../project.js";
import { compileWorkflowFile } from "../workflow-files.js";

interface TemplateDrift {
  name: string;
  /** `name@version` as pinned, and as it is today; null if it is gone or cannot be read. */
  was: string;
  now: string | null;
}

export interface Drift {
  /** The pinned templates that mean something else today. */
  drift: string[];
  drift_details: TemplateDrift[];
}

const nameIn = (key: string): string => key.slice(0, key.lastIndexOf("@"));

/** `source` is the name or the file of the plan's root. */
async function changedTemplates(
  project: Project,
  source: string,
  pins: Record<string, string>,
): Promise<TemplateDrift[]> {
  if (/\.ya?ml$/i.test(source)) {
    const path = project.workflowAt(resolve(project.place.repo, source));
    const today = (path && (await compileWorkflowFile(project, path, { inputs: {} })).pins) || {};
    const changed = Object.keys(pins).filter((was) => today[was] !== pins[was]);
    return changed.map((was) => ({ name: nameIn(was), was, now: Object.keys(today)[0] ?? null }));
  }
  const pinsOf = (target: string): Record<string, string> => {
    const root = project.catalog.load(target) ?? project.find(resolve(project.place.repo, target));
    return (root && project.compile(root, target, undefined).pins) ?? {};
  };
  const today = pinsOf(source);
  return Object.entries(pins).flatMap(([was, pin]) => {
    if (today[was] === pin) return [];
    // A version may hold "@" too, so the longest name that exists is the one meant.
    const known = project.catalog.names().flatMap((each) => [each, BUILTIN_PREFIX + each]);
    const name =
      known.filter((each) => was.startsWith(`${each}@`)).sort((a, b) => b.length - a.length)[0] ??
      nameIn(was);
    const isIt = (key: string): boolean => key.startsWith(`${name}@`);
    // The root may have stopped including it, which is the root's change and not its own.
    const current = Object.keys(today).some(isIt) ? today : pinsOf(name);
    return current[was] === pin ? [] : { name, was, now: Object.keys(current).find(isIt) ?? null };
  });
}

export async function driftOf(
  archive: Archive,
  place: Place,
  record: TaskRecord,
  { pins }: Plan,
): Promise<Drift> {
  const row = archive.localRow(record.task);
  const project = new Project(row && !place.inRepository ? { ...place, repo: row.repo } : place);
  const details = await changedTemplates(
    project,
    row ? JSON.parse(row.submission).source : record.source,
    pins,
  );
  return { drift: details.map(({ name }) => name), drift_details: details };
}
