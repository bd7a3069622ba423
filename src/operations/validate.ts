import * as z from "zod/mini";
import { type Diagnostic, isError, locateAll } from "../compiler/diagnostic.js";
import { roleOf } from "../plan/action.js";
import { refName } from "../plan/expr.js";
import { flatten, graphOf } from "../plan/graph.js";
import { isAction, type Kind, type Outcome, type Plan } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import { EXAMPLE_OBJECTIVE, Project, templateKey, valueKeys } from "./compile.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";

const validateInput = z.strictObject({ ...placeKeys, ...valueKeys, template: z.optional(templateKey) });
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
}

export interface Validation {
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

export function plannedSteps(plan: Plan): PlannedStep[] {
  return flatten(graphOf(plan)).map(({ step, needs }) => {
    const planned: PlannedStep = {
      id: step.id,
      kind: step.do.kind,
      role: roleOf(step) ?? null,
      needs,
      scope: step.scope ?? [],
      attempts: step.attempts ?? 1,
    };
    const branch = step.needs?.find((need) => need.on);
    if (branch) planned.when = { step: branch.step, status: branch.on! };
    if (step.join) planned.join = step.join;
    return planned;
  });
}

function aliasesOf(plan: Plan): Record<string, string> {
  const nested = plan.steps.flatMap((step) =>
    isAction(step)
      ? []
      : Object.entries(step.do.group.outputs ?? {}).map(
          ([alias, ref]) => [`${step.id}.${alias}`, ref] as const,
        ),
  );
  return Object.fromEntries(
    [...nested, ...Object.entries(plan.outputs)].map(([alias, ref]) => [alias, refName(ref)]),
  );
}

async function validateAll(project: Project): Promise<Validation> {
  const { catalog, settingsProblems } = project;
  const results = catalog.entries().map((entry) => {
    const { problems } = project.compile(catalog.read(entry), entry.name, undefined);
    return {
      problems,
      listed: {
        name: entry.name,
        source: entry.builtin ? "builtin" : entry.file,
        ok: !problems.some(isError),
      },
    };
  });
  const problems = [...settingsProblems, ...results.flatMap((result) => result.problems)];
  return {
    ok: !problems.some(isError),
    ...NO_PLAN,
    templates: results.map(({ listed }) => listed),
    diagnostics: await locateAll(problems),
  };
}

/** Checks one template, or without a name all of them. Problems in files are returned, not thrown. */
export async function validate(raw: ValidateInput = {}): Promise<Validation> {
  const input = checkInput(validateInput, raw);
  const project = new Project(placeOf(input));
  if (input.template === undefined) {
    if (input.inputs) throw new Refusal("--input needs a template", "name the template that takes it");
    return validateAll(project);
  }
  const { pinned, diagnostics } = await project.check(input.template, input, EXAMPLE_OBJECTIVE);
  if (!pinned) return { ok: false, ...NO_PLAN, diagnostics };
  const { plan, hash } = pinned;
  return {
    ok: true,
    plan_hash: hash,
    pins: plan.pins,
    outputs: aliasesOf(plan),
    steps: plannedSteps(plan),
    diagnostics,
  };
}
