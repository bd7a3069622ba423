import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { type Diagnostic, isError, locateAll, type Problem } from "../compiler/diagnostic.js";
import { LOCK_FILE } from "../formats/lock-file.js";
import { sourceOf } from "../formats/text-file.js";
import { roleOf } from "../plan/action.js";
import { repetitionOf } from "../plan/copies.js";
import { refName } from "../plan/expr.js";
import { flatten, graphOf } from "../plan/graph.js";
import type { ActionStep, GroupStep } from "../plan/plan.js";
import { isAction, isBranch, type Kind, type Outcome, type Plan } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import { controlAround, scopeText } from "../plan/written.js";
import { lockedPins, lockProblems } from "./lock-check.js";
import { checkInput, type Place, placeKeys, placeOf } from "./operation.js";
import { Project } from "./project.js";
import { EXAMPLE_OBJECTIVE, templateKey, valueKeys } from "./values.js";

export const validateInput = z.strictObject({
  ...placeKeys,
  ...valueKeys,
  template: z.optional(templateKey),
  /** There must be a lock file, and the templates must match it. */
  locked: z.optional(z.boolean()),
});
export type ValidateInput = z.infer<typeof validateInput>;

export interface PlannedStep {
  id: string;
  kind: Kind;
  role: string | null;
  /** An inclusion is listed as its last steps. */
  needs: string[];
  scope: string[];
  attempts: number;
  when?: { step: string; status: Outcome };
  join?: "any";
  /** Its `if`, `loop` and `for_each`, and those around it, in words. */
  control?: string;
}

export interface Validation {
  /** There is no error, and with `locked` no difference from the lock file. */
  ok: boolean;
  /** Null if there are errors, or if every template was checked. */
  plan_hash: string | null;
  pins: Record<string, string>;
  outputs: Record<string, string>;
  steps: PlannedStep[];
  /** Present if every template was checked. */
  templates?: { name: string; source: string; ok: boolean }[];
  diagnostics: Diagnostic[];
}

const NO_PLAN = { plan_hash: null, pins: {}, outputs: {}, steps: [] };

function plannedStep(step: ActionStep, needs: string[]): PlannedStep {
  const planned: PlannedStep = {
    id: step.id,
    kind: step.do.kind,
    role: roleOf(step) ?? null,
    needs,
    scope: step.scope ?? [],
    attempts: step.attempts ?? 1,
  };
  const branch = step.needs?.find(isBranch);
  if (branch) planned.when = { step: branch.step, status: branch.on };
  if (step.join) planned.join = step.join;
  return planned;
}

function plannedSteps(plan: Plan): PlannedStep[] {
  const { steps } = plan;
  const isPlain = steps.every((step) => step.if === undefined && !repetitionOf(step));
  if (isPlain && steps.every(isAction))
    return steps.map((step) => plannedStep(step, step.needs?.map((need) => need.step) ?? []));
  const graph = graphOf(plan);
  const unmarked = (id: string): string => id.replaceAll("[]", "");
  return flatten(graph).map(({ step, needs }) =>
    isPlain
      ? plannedStep(step, needs)
      : {
          ...plannedStep(step, needs.map(unmarked)),
          id: unmarked(step.id),
          scope: scopeText(graph, step),
          control: controlAround(graph, graph.position.get(step.id)!),
        },
  );
}

function aliasesOf(plan: Plan): Record<string, string> {
  const groups = plan.steps.filter((step): step is GroupStep => !isAction(step));
  const nested = groups.flatMap((step) =>
    Object.entries(step.do.group.outputs ?? {}).map(([alias, ref]) => [`${step.id}.${alias}`, ref] as const),
  );
  return Object.fromEntries(
    [...nested, ...Object.entries(plan.outputs)].map(([alias, ref]) => [alias, refName(ref)]),
  );
}

function missingLock({ repo }: Place, locked: boolean): Problem[] {
  if (!locked || existsSync(join(repo, LOCK_FILE))) return [];
  return [
    {
      severity: "warning",
      code: "lock-mismatch",
      message: "there is no lock file",
      hint: "run `horde lock`, and commit the file",
      source: sourceOf(LOCK_FILE, ""),
      site: { path: [] },
    },
  ];
}

async function validateAll(project: Project, locked: boolean): Promise<Validation> {
  const { catalog, settingsProblems, place } = project;
  const passes = (problems: Problem[]): boolean =>
    !problems.some((problem) => isError(problem) || (locked && problem.code === "lock-mismatch"));
  const results = catalog.entries().map((entry) => {
    const { problems: own, pins = {} } = project.compile(catalog.read(entry), entry.name, undefined);
    // The pin of a broken template means nothing.
    const problems = own.some(isError) ? own : [...own, ...lockProblems(place, pins)];
    return {
      problems,
      listed: {
        name: entry.name,
        source: entry.builtin ? "builtin" : entry.file,
        ok: passes(problems),
      },
    };
  });
  const problems = [
    ...settingsProblems,
    ...missingLock(place, locked),
    ...results.flatMap((result) => result.problems),
  ];
  return {
    ok: passes(problems),
    ...NO_PLAN,
    templates: results.map(({ listed }) => listed),
    diagnostics: await locateAll(problems),
  };
}

/** Checks one template, or without a name all of them. Problems in files are returned, not thrown. */
export async function validate(raw: ValidateInput = {}): Promise<Validation> {
  const input = checkInput(validateInput, raw);
  const project = new Project(placeOf(input));
  const { locked = false } = input;
  if (input.template === undefined) {
    if ((input.inputs ?? input.varFile ?? input.args ?? input.argsFile) !== undefined)
      throw new Refusal("--input needs a template", "name the template that takes it");
    return validateAll(project, locked);
  }
  const { pinned, diagnostics } = await project.check(input.template, input, EXAMPLE_OBJECTIVE);
  if (!pinned) return { ok: false, ...NO_PLAN, diagnostics };
  const { plan, hash } = pinned;
  const unlocked = [...missingLock(project.place, locked), ...lockProblems(project.place, lockedPins(plan))];
  return {
    ok: !locked || unlocked.length === 0,
    plan_hash: hash,
    pins: plan.pins,
    outputs: aliasesOf(plan),
    steps: plannedSteps(plan),
    diagnostics: [...diagnostics, ...(await locateAll(unlocked))],
  };
}
