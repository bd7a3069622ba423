import * as z from "zod/mini";
import { locateAll } from "../../compiler/diagnostic.js";
import type { Plan } from "../../plan/plan.js";
import { failure, quote, Refusal } from "../../plan/refusal.js";
import { Repository } from "../../workspace/repository.js";
import { InvalidFiles, suggest } from "../errors.js";
import { findPlanHash, withStore } from "../lookup.js";
import { checkInput, type Place, placeKeys, placeOf } from "../operation.js";
import { findPlan } from "../plan.js";
import { Project } from "../project.js";
import { inputsOf, valueKeys } from "../values.js";
import { comparePlans, NO_PLAN, type PlanChanges, type StepChanges } from "./compare.js";
import { checkDeclared, compileDraft, type Draft } from "./drafts.js";
import { compareProjects, selectionOf, type TemplateChanges, withProjectAt } from "./revisions.js";

export type { EntryChange, PlanChanges, StepChange, StepChanges } from "./compare.js";
export type { TemplateChanges } from "./revisions.js";

const target = z.optional(z.string().check(z.minLength(1)));
export const diffInput = z.strictObject({
  ...placeKeys,
  ...valueKeys,
  /** Both are a task, a plan hash or a template, or both are git revisions. */
  from: target,
  to: target,
  /** In their place: a revision to compare the working tree with, for one `template` or all. */
  base: target,
  template: target,
});
export type DiffInput = z.infer<typeof diffInput>;

export interface PlanDiff extends PlanChanges {
  differs: boolean;
  from: { target: string; plan_hash: string };
  to: { target: string; plan_hash: string };
}

export interface RevisionDiff extends StepChanges {
  differs: boolean;
  from: { target: string; commit: string };
  /** The working tree has no commit. */
  to: { target: string; commit: string | null };
  /** Those that differ. The steps at the top level are theirs, taken together. */
  templates: TemplateChanges[];
}

export type Diff = PlanDiff | RevisionDiff;

type Values = Record<string, string>;
type Side = { plan: Plan; hash: string };

const HASH = /^(sha256:.*|[0-9a-f]{7,64})$/;
const USAGE = "use `horde diff A B`, or `horde diff --base REVISION [TEMPLATE]`";

function revisionDiff(
  { from, to }: Pick<RevisionDiff, "from" | "to">,
  templates: TemplateChanges[],
): RevisionDiff {
  return {
    differs: templates.length > 0,
    from,
    to,
    added: [...new Set(templates.flatMap(({ added }) => added))],
    removed: [...new Set(templates.flatMap(({ removed }) => removed))],
    changed: templates.flatMap(({ template, changed }) => changed.map((change) => ({ template, ...change }))),
    templates,
  };
}

async function sinceBase(
  project: Project,
  base: string,
  values: Values,
  name?: string,
): Promise<RevisionDiff> {
  const { place } = project;
  const repository = await Repository.open(place.repo, place.env);
  const commit = await repository.find(base);
  if (commit === undefined)
    throw failure(
      `--base ${quote(base)} names no commit`,
      "give a branch, tag or commit of this repository; in a shallow clone, fetch it first",
    );
  const only = name === undefined ? undefined : selectionOf(project, name);
  const templates = await withProjectAt({ repository, commit, place }, only?.files ?? [], (before) =>
    compareProjects([before, project], values, only),
  );
  return revisionDiff(
    { from: { target: base, commit }, to: { target: "working tree", commit: null } },
    templates,
  );
}

async function betweenRevisions(
  repository: Repository,
  place: Place,
  [from, to]: { target: string; commit: string }[],
  values: Values,
): Promise<RevisionDiff> {
  const templates = await withProjectAt({ repository, commit: from!.commit, place }, [], (before) =>
    withProjectAt({ repository, commit: to!.commit, place }, [], (after) =>
      compareProjects([before, after], values),
    ),
  );
  return revisionDiff({ from: from!, to: to! }, templates);
}

/** A template is left open, since its values may come from the other side. Undefined if nothing has that name. */
async function findSide(project: Project, input: DiffInput, name: string): Promise<Draft | Side | undefined> {
  if (project.workflowAt(name)) return project.pin(name, input);
  const root = name === "last" ? undefined : project.find(name);
  if (root) return { project, name, root };
  const isStored = await withStore(
    project.place,
    (store) =>
      name === "last" ||
      store.withPrefix(name.replace(/^horde\/(?=.)/, "")).length > 0 ||
      findPlanHash(store, name) !== undefined,
  );
  if (!isStored) return undefined;
  const { graph, hash } = await findPlan({
    repo: input.repo,
    dataDir: input.dataDir,
    env: input.env,
    target: name,
  });
  return { plan: graph.plan, hash };
}

async function betweenPlans(names: string[], found: (Draft | Side)[], values: Values): Promise<PlanDiff> {
  const drafts = found.filter((side) => "root" in side);
  const stored = found.find((side) => "plan" in side);
  if (drafts.length > 0 || !found.some((side) => "given" in side)) checkDeclared(values, drafts);
  const compiled = found.map((side) =>
    "plan" in side
      ? { pinned: side, problems: [] }
      : compileDraft(side, { ...stored?.plan.inputs, ...values }, drafts),
  );
  const [before, after] = compiled.map(({ pinned }) => pinned);
  if (!before || !after)
    throw new InvalidFiles(await locateAll(compiled.flatMap(({ problems }) => problems)));
  const differs = before.hash !== after.hash;
  return {
    differs,
    from: { target: names[0]!, plan_hash: before.hash },
    to: { target: names[1]!, plan_hash: after.hash },
    ...(differs ? comparePlans(before.plan, after.plan) : comparePlans(NO_PLAN, NO_PLAN)),
  };
}

/** What changed between two plans, or in the templates between two states of the repository. */
export async function diff(raw: DiffInput): Promise<Diff> {
  const input = checkInput(diffInput, raw);
  const { from, to, base, template } = input;
  const place = placeOf(input);
  const project = new Project(place);
  const values = inputsOf(input);
  if (base !== undefined && from === undefined && to === undefined)
    return sinceBase(project, base, values, template);
  if (base !== undefined)
    throw new Refusal("--base is compared with the working tree, not with two targets", USAGE);
  if (from === undefined || to === undefined || template !== undefined)
    throw new Refusal("a diff needs two things to compare", USAGE);

  const names = [from, to];
  const found = [await findSide(project, input, from), await findSide(project, input, to)];
  if (found.every((side) => side !== undefined)) return betweenPlans(names, found, values);

  const unknown = names.filter((_, index) => !found[index]);
  const repository = place.inRepository ? await Repository.open(place.repo, place.env) : undefined;
  const revisions = [];
  for (const name of unknown) {
    const commit = await repository?.find(name);
    if (commit === undefined)
      throw new Refusal(
        `no task, stored plan, template or git revision is named ${quote(name)}`,
        suggest(name, project.catalog.names(), "see `horde list` and `horde templates`"),
        HASH.test(name) ? "failed" : "invalid",
      );
    revisions.push({ target: name, commit });
  }
  if (revisions.length === 2) return betweenRevisions(repository!, place, revisions, values);
  throw new Refusal(
    `${quote(unknown[0]!)} is a git revision, and the other side is a task, a plan or a template`,
    `${USAGE}; write a branch that shares a template's name as heads/NAME`,
  );
}
