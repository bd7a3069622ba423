/** The checks of `run`, with each refusal turned into a warning. */

import { guidesFrom, guidesOf } from "../agents/guides.js";
import type { PlanGraph } from "../plan/graph.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { executorOf } from "../settings/executor.js";
import type { PinnedSkill, Settings } from "../settings/schema.js";
import { committedFiles } from "../workspace/committed-files.js";
import { Repository } from "../workspace/repository.js";
import { checkBudget } from "./budget-check.js";
import { checkDelivery } from "./delivery-checks.js";
import { checkFolderPlan, workspaceOf } from "./folder-task.js";
import type { Place } from "./operation.js";
import { checkAgents, checkPlan, rolesOf, withDefaultProvider } from "./preflight.js";
import type { RunInput } from "./prepare.js";
import { concurrencyOf } from "./prepare.js";
import type { Project } from "./project.js";
import { hostEnvOf } from "./settings.js";
import { pinSkills } from "./skills.js";
import { uncommittedWarning } from "./start-checks.js";

/** What a run would start with. */
export interface Setup {
  settings: Settings;
  hostEnv: NodeJS.ProcessEnv;
  skills: Record<string, PinnedSkill>;
  base: string | null;
  guides: string;
  warnings: string[];
}

class Warnings {
  readonly all = new Set<string>();

  add(warnings: string[] = []): void {
    for (const warning of warnings) this.all.add(warning);
  }

  async unlessRefused<T>(check: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.all.add(`a real run would not start: ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** Agents get the guides of the base commit, not those of the user's checkout. */
async function startingPoint(
  place: Place,
  revision: string | undefined,
  warnings: Warnings,
): Promise<{ base: string | null; guides: string }> {
  const find = async () => {
    const repository = await Repository.open(place.repo, place.env);
    const base = await repository.baseFor(revision);
    if (revision === undefined) warnings.add(await uncommittedWarning(repository));
    return { base, guides: await guidesFrom(await committedFiles(repository, base)) };
  };
  // A base that was asked for and does not exist is a mistake in the request.
  if (revision !== undefined) return find();
  return (await warnings.unlessRefused(find)) ?? { base: null, guides: guidesOf(place.repo) };
}

export async function checkAsRunWould(project: Project, written: PlanGraph, input: RunInput): Promise<Setup> {
  const [{ place }, { plan }] = [project, written];
  const warnings = new Warnings();
  const given = { ...project.settings, concurrency: concurrencyOf(input, plan, project.settings) };
  const roles = rolesOf(written, given);
  await warnings.unlessRefused(() => checkPlan(written, given, place.env));
  const skills = (await warnings.unlessRefused(() => pinSkills(plan, given, place.repo)))?.pinned ?? {};
  const settings = (await warnings.unlessRefused(() => withDefaultProvider(given, roles, place))) ?? given;
  const hostEnv = (await warnings.unlessRefused(() => hostEnvOf(place))) ?? place.env;
  const staffed = roles.filter((role) => executorOf(settings, role).kind);
  for (const role of staffed)
    await warnings.unlessRefused(() => checkAgents(settings, [role], place, hostEnv));
  warnings.add(await warnings.unlessRefused(() => checkBudget(plan.budget ?? {}, settings, staffed)));
  const inFolder = plan.folder !== undefined;
  if (inFolder) warnings.add(await warnings.unlessRefused(() => checkFolderPlan(plan, settings, hostEnv)));
  await warnings.unlessRefused(() => workspaceOf(plan, place));
  const { base, guides } = inFolder
    ? { base: null, guides: "" }
    : await startingPoint(place, input.base, warnings);
  if (base !== null) {
    const repository = Repository.forReading(place.repo, place.env);
    await warnings.unlessRefused(() =>
      checkDelivery(written, settings, repository, base, input.base !== undefined, hostEnv),
    );
  }

  return { settings, hostEnv, skills, base, guides, warnings: [...warnings.all] };
}
