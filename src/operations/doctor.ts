import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { isError, locateAll } from "../compiler/diagnostic.js";
import { graphOf } from "../plan/graph.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { maskerFor } from "../steps/secrets.js";
import { Git } from "../workspace/git.js";
import { Repository } from "../workspace/repository.js";
import { checkRoles } from "./doctor-agents.js";
import { type Check, check, type Verdict } from "./doctor-check.js";
import { InvalidFiles } from "./errors.js";
import { lockProblems } from "./lock-check.js";
import { withStore } from "./lookup.js";
import { checkInput, type Place, type PlaceInput, placeKeys, placeOf } from "./operation.js";
import { checkPlan, rolesOf } from "./preflight.js";
import { Project } from "./project.js";
import { hostEnvOf } from "./settings.js";
import { pinSkills } from "./skills.js";
import { EXAMPLE_OBJECTIVE } from "./values.js";

export type { Check };

export interface Diagnosis {
  /** No check failed. */
  ok: boolean;
  checks: Check[];
}

async function checkGit(place: Place): Promise<Verdict> {
  const version = await Git.in(place.repo, place.env).text(["version"]);
  const base = await (await Repository.open(place.repo, place.env)).baseFor(undefined);
  return { status: "ok", detail: `${version}; tasks would start from ${base.slice(0, 8)}` };
}

async function checkSettings({ settingsProblems }: Project): Promise<Verdict> {
  if (settingsProblems.some(isError)) throw new InvalidFiles(await locateAll(settingsProblems));
  return { status: "ok", detail: "valid" };
}

/** Creates no folder: the nearest one that exists must be writable. */
async function checkDataFolder(place: Place): Promise<Verdict> {
  const { dataDir } = place;
  let nearest = dataDir;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder`);
    accessSync(nearest, constants.W_OK | constants.X_OK);
    if (existsSync(join(dataDir, "store"))) await withStore(place, async () => {});
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `${dataDir} cannot be used: ${messageOf(error)}`,
      "repair it, or choose another with --data-dir or HORDE_DATA_DIR",
    );
  }
  return { status: "ok", detail: nearest === dataDir ? dataDir : `${dataDir}, which the first run creates` };
}

/** Checks it as `run` would, with made-up inputs, and adds the roles that it could call to `roles`. */
async function checkTemplate(project: Project, name: string, roles: Set<string>): Promise<Verdict> {
  const declared = [...(project.find(name)?.template?.inputs ?? [])];
  const inputs = Object.fromEntries(
    declared.map(([input, spec]) => [input, spec.default ?? spec.choices?.[0] ?? "example"]),
  );
  const { plan, diagnostics } = await project.pin(name, { inputs }, EXAMPLE_OBJECTIVE);
  const graph = graphOf(plan);
  for (const role of rolesOf(graph, project.settings)) roles.add(role);
  checkPlan(graph, project.settings, project.place.env);
  pinSkills(plan, project.settings, project.place.repo);
  const [unlocked] = await locateAll(lockProblems(project.place, plan.pins));
  if (unlocked) throw new Refusal(unlocked.message, unlocked.hint);
  const [warning] = diagnostics;
  if (warning)
    return {
      status: "warning",
      detail: `${warning.file}:${warning.line}: ${warning.message}`,
      hint: warning.hint,
    };
  return { status: "ok", detail: "valid" };
}

/** Whether the default template and the project's own could be run. It calls no model. */
export async function doctor(raw: PlaceInput = {}): Promise<Diagnosis> {
  const place = placeOf(checkInput(z.strictObject(placeKeys), raw));
  const project = new Project(place);
  const { settings, catalog } = project;
  let hostEnv = place.env;
  const checks = [
    await check("git", () => checkGit(place)),
    await check("data folder", () => checkDataFolder(place)),
    await check("settings", () => {
      hostEnv = hostEnvOf(place);
      return checkSettings(project);
    }),
  ];
  if (project.settingsProblems.some(isError)) {
    checks.push({
      name: "templates and roles",
      status: "info",
      detail: "not checked until the settings are valid",
    });
  } else {
    const roles = new Set<string>();
    for (const name of new Set([settings.default_template, ...catalog.project.map((entry) => entry.name)]))
      checks.push(await check(`template ${name}`, () => checkTemplate(project, name, roles)));
    checks.push(...(await checkRoles(settings, roles, place, hostEnv)));
  }
  return {
    ok: checks.every(({ status }) => status !== "failed"),
    checks: maskerFor(settings, hostEnv).json(checks),
  };
}
