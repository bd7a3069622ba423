import { randomUUID } from "node:crypto";
import * as z from "zod/mini";
import { displayPath } from "../formats/text-file.js";
import { isDelivery } from "../plan/action.js";
import { graphOf, type PlanGraph } from "../plan/graph.js";
import type { Plan } from "../plan/plan.js";
import { failure, Refusal } from "../plan/refusal.js";
import { slotsOf } from "../settings/executor.js";
import { type Settings, settingsKeys } from "../settings/schema.js";
import type { Submission } from "../store/stored-task.js";
import { findCopies } from "../workspace/copies.js";
import { Repository } from "../workspace/repository.js";
import { checkBudget } from "./budget-check.js";
import type { Notices } from "./drive.js";
import { someOf } from "./errors.js";
import { lockedPins, lockProblems } from "./lock-check.js";
import { checkInput, type Place, placeKeys, placeOf } from "./operation.js";
import { checkAgents, checkPlan, checkSteps, rolesOf, withDefaultProvider } from "./preflight.js";
import { Project } from "./project.js";
import { hostEnvOf } from "./settings.js";
import { pinSkills } from "./skills.js";
import { checkExpectedHash, uncommittedWarning } from "./start-checks.js";
import { templateKey, valueKeys } from "./values.js";

/** Temporal lets a workflow have 2,000 activities open. */
const MOST_AT_ONCE = { folder: 256, temporal: 1000 };

export const runInput = z.strictObject({
  ...placeKeys,
  ...valueKeys,
  /** The default is the settings' `default_template`. */
  template: z.optional(templateKey),
  base: z.optional(z.string().check(z.minLength(1))),
  /** Zero is a YAML file's own default, which is no limit. */
  concurrency: z.optional(z.int().check(z.gte(0), z.lte(MOST_AT_ONCE.temporal))),
  /** The HOST:PORT of a Temporal server, whose workers are to run it. */
  temporal: z.optional(z.string()),
  /** Start nothing unless the plan has this hash. */
  expect: z.optional(z.string()),
  /** Run although a template differs from the lock file. The record says so. */
  unlocked: z.optional(z.boolean()),
});
export type RunInput = z.infer<typeof runInput>;

/** A task that has passed every check, and is not stored yet. */
export interface Prepared {
  id: string;
  place: Place;
  template: string;
  submission: Submission;
  graph: PlanGraph;
  planBytes: string;
  skillFiles: Buffer[];
  settings: Settings;
  base: string;
  repository: Repository;
  hostEnv: NodeJS.ProcessEnv;
  notices: Notices;
}

/** Returns warnings in place of refusing, if the user has asked for that. */
function checkLock(place: Place, pins: Record<string, string>, unlocked: boolean): string[] {
  const problems = lockProblems(place, pins);
  const messages = problems.map(({ message }) => message);
  if (unlocked || problems.length === 0) return messages;
  throw failure(
    someOf(messages, 3),
    "review the change with `horde diff --base HEAD`, raise a changed template's version and run `horde lock`; or pass --unlocked",
  );
}

export function concurrencyOf(
  { concurrency, base, temporal }: RunInput,
  plan: Plan,
  settings: Settings,
): number {
  if (plan.slots !== undefined && base)
    throw new Refusal(
      "this file works in its own folder, not on a branch, so it has no --base",
      "leave it out",
    );
  const upTo = (most: number) => z.int().check(z.gte(1), z.lte(most));
  const checked = (value: number, allowed: z.ZodMiniType<number>): number =>
    checkInput(z.strictObject({ concurrency: allowed }), { concurrency: value }).concurrency;
  if (plan.slots === undefined)
    return checked(
      concurrency ?? settings.concurrency,
      temporal === undefined ? settingsKeys.concurrency : upTo(MOST_AT_ONCE.temporal),
    );
  if (concurrency) return checked(concurrency, upTo(MOST_AT_ONCE.folder));
  // The file's own number may pass the limit of the flag.
  return checked(plan.slots, upTo(Math.max(MOST_AT_ONCE.folder, plan.slots)));
}

export async function prepare(
  input: RunInput,
  project = new Project(placeOf(input)),
  baseWasGiven = input.base !== undefined,
): Promise<Prepared> {
  const { place } = project;
  const target = input.template ?? project.settings.default_template;
  const { plan, bytes, hash, name, diagnostics, given } = await project.pin(target, input);
  checkExpectedHash(hash, input.expect);
  const graph = graphOf(plan);
  const lockWarnings = checkLock(place, lockedPins(plan), input.unlocked ?? false);
  const path = project.pathOf(target);
  const source = path === undefined ? target : displayPath(path, place.repo);
  const onTemporal = input.temporal === undefined ? undefined : await import("./temporal/checks.js");
  onTemporal?.checkPortable(plan);
  // Workers choose and check their own agents.
  const roles = onTemporal ? [] : rolesOf(graph, project.settings);
  const skills = pinSkills(plan, project.settings, place.repo);
  const settings = {
    ...(skills.contents.length > 0 && { pinned_skills: skills.pinned }),
    ...withDefaultProvider(project.settings, roles, place),
    concurrency: concurrencyOf(input, plan, project.settings),
  };
  const hostEnv = hostEnvOf(place);
  if (onTemporal) checkSteps(plan.steps, settings);
  else checkPlan(graph, settings, hostEnv);
  const agents = checkAgents(settings, roles, place, hostEnv);
  const warnings = [...lockWarnings, ...checkBudget(plan.budget ?? {}, settings, roles)];

  const submission = { source, ...given, unlocked: input.unlocked ?? false, baseWasGiven };
  const prepared = {
    id: randomUUID(),
    place,
    template: name,
    submission,
    skillFiles: skills.contents,
    graph,
    planBytes: bytes,
    settings,
    hostEnv,
  };
  if (plan.folder !== undefined) {
    const { checkFolderPlan, workspaceOf } = await import("./folder-task.js");
    warnings.push(...checkFolderPlan(plan, settings, hostEnv));
    return {
      ...prepared,
      submission: { ...submission, origin: place.start, workspace: await workspaceOf(plan, place) },
      base: "",
      repository: Repository.forReading(place.repo, place.env),
      notices: { agents, diagnostics, warnings },
    };
  }

  const repository = await Repository.open(place.repo, place.env);
  const [base, leftOut] = await Promise.all([
    repository.baseFor(input.base),
    input.base === undefined ? uncommittedWarning(repository) : [],
    // Too many are refused before a task is stored.
    findCopies(repository, settings.workspace?.copy ?? []),
  ]);
  if (graph.steps.some(isDelivery)) {
    const { checkDelivery } = await import("./delivery-checks.js");
    await checkDelivery(graph, settings, repository, base, baseWasGiven, hostEnv);
  }
  const checked = await onTemporal?.checkFleet(input.temporal!, place, repository, slotsOf(settings));
  return {
    ...prepared,
    submission: { ...submission, temporal: checked?.fleet },
    base,
    repository,
    notices: { agents, diagnostics, warnings: [...warnings, ...leftOut, ...(checked?.warnings ?? [])] },
  };
}
