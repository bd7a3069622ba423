import { type Finding, isError, type Problem, type Report, type Site } from "../compiler/diagnostic.js";
import { revisePlan } from "../compiler/revise.js";
import type { TemplateStep } from "../compiler/template.js";
import type { Reviser } from "../engine/coordination/revisions.js";
import { sourceOf } from "../formats/text-file.js";
import { readStep } from "../formats/toml/step.js";
import { graphOf } from "../plan/graph.js";
import { namesHordeFiles } from "../plan/paths.js";
import type { ActionStep } from "../plan/plan.js";
import { quote, Refusal } from "../plan/refusal.js";
import type { Settings } from "../settings/schema.js";
import { checkBudget } from "./budget-check.js";
import type { Place } from "./operation.js";
import { checkAgents, checkPlan, checkSteps, rolesOf } from "./preflight.js";

const invalid = (message: string, hint = "leave it out"): Finding => ({
  code: "invalid-value",
  message,
  hint,
});

function checkAllowed({ spec, index }: TemplateStep, isProposal: boolean, report: Report): void {
  const refuse = (key: string, finding: Finding): void => report({ path: ["steps", index, key] }, finding);
  if (spec.template !== undefined)
    refuse("template", invalid("a template cannot be included in a running plan", "list its steps"));
  if (spec.kind === "delivery") refuse("kind", invalid("a delivery cannot be added to a running plan"));
  for (const key of ["loop", "for_each"] as const)
    if (spec[key]) refuse(key, invalid(`a ${key} cannot be added to a running plan`, "list the steps"));
  if (!isProposal) return;
  // What a planner proposes can reach no further than an agent could.
  if (spec.workspace) refuse("workspace", invalid("a proposed step may not run in the user's checkout"));
  if (spec.scope?.some(namesHordeFiles))
    refuse("scope", invalid("a proposed step may not change horde's own files"));
}

function describe({ site, code, message, hint }: Problem): string {
  const where = (site: Site): string =>
    site.path[1] === -1
      ? "steps"
      : site.path
          .map((part) => (typeof part === "number" ? `[${part}]` : `.${part}`))
          .join("")
          .slice(1);
  return `${where(site)}: ${code}: ${message} (${typeof hint === "string" ? hint : hint()})`;
}

/** Checks added steps as `run` checks a template: the compiler first, then whether they could run here. */
export function reviserFor(
  settings: Settings,
  place: Place,
  hostEnv: NodeJS.ProcessEnv,
  runsHere: boolean,
): Reviser {
  return ({ graph, parent, raw, planner, budget }) => {
    const source = sourceOf("steps", "");
    const found: Problem[] = [];
    const report: Report = (site, finding) => found.push({ ...finding, source, site });
    const noFiles = (_file: string, path: Site["path"]): undefined =>
      void report({ path }, invalid("added steps have no files", "give the text as instructions"));
    const steps = raw.flatMap((step, index) => readStep(step, index, noFiles, report) ?? []);
    const protect =
      planner && ((graph.steps[planner.at] as ActionStep).do.with.protect as string[] | undefined);
    for (const step of steps) {
      checkAllowed(step, planner !== undefined, report);
      if (protect) step.spec.protect = [...new Set([...protect, ...(step.spec.protect ?? [])])];
    }
    const roles = Object.keys(settings.executors);
    const { problems, pinned } = revisePlan({
      graph,
      parent,
      steps: steps.filter(({ spec }) => spec.template === undefined && !spec.loop && !spec.for_each),
      source,
      roles,
      skills: Object.keys(settings.pinned_skills ?? {}),
      planner,
    });
    const errors = [...found, ...problems].filter(isError);
    if (!pinned || errors.length > 0)
      throw new Refusal(
        `no step was added:\n${errors.map(describe).join("\n")}`,
        "fix these, and send all the steps again",
      );

    if (!runsHere) {
      checkSteps(pinned.plan.steps, settings);
      return { ...pinned, warnings: problems.map(describe) };
    }
    const revised = graphOf(pinned.plan);
    const isNew = (at: number): boolean => at >= graph.plan.steps.length;
    const newRoles = rolesOf(revised, settings, isNew);
    const idle = newRoles.find(
      (role) => settings.providers[settings.executors[role]!.provider ?? "default"]!.kind === undefined,
    );
    if (idle)
      throw new Refusal(
        `the role ${quote(idle)} had no agent when the task started`,
        "use another role, or start a new task",
      );
    checkPlan(revised, settings, hostEnv);
    checkAgents(settings, newRoles, place, hostEnv);
    return {
      ...pinned,
      warnings: [...problems.map(describe), ...checkBudget(budget, settings, newRoles)],
    };
  };
}
