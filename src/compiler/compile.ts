import { canonicalJson, contentHash } from "../plan/hash.js";
import { suggest } from "../plan/nearest.js";
import type { Expr, Fallbacks, Plan } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import { isError, type Problem, type Report } from "./diagnostic.js";
import { Expander, type Instance, notAChoice, outputsOf } from "./expand.js";
import { Resolver } from "./inclusions.js";
import { type Loaded, type Loader, OBJECTIVE } from "./template.js";
import type { Unit } from "./unit.js";
import { tooManyNeeds } from "./width.js";

export interface CompileRequest {
  root: Loaded;
  /** How the root was asked for. A `builtin:` prefix stays in its pin. */
  name: string;
  loader: Loader;
  roles: readonly string[];
  skills: readonly string[];
  /** The settings' fallbacks, which the templates' own are checked against. */
  fallbacks: Fallbacks;
  /** Undefined checks the template for any inputs that it may be given. */
  inputs: Record<string, string> | undefined;
  /** Stands in for an objective that is used but was not given. */
  exampleObjective?: string;
}

export interface PinnedPlan {
  plan: Plan;
  bytes: string;
  hash: string;
}

export interface Compilation {
  problems: Problem[];
  /** The templates used, also when the inputs were left open. Absent if the root could not be read. */
  pins?: Record<string, string>;
  /** Absent if any problem is an error, or the inputs were left open. */
  pinned?: PinnedPlan;
}

export function pinPlan(plan: Plan): PinnedPlan {
  const bytes = canonicalJson(plan);
  return { plan, bytes, hash: contentHash(bytes) };
}

/** Not a literal, so nothing is concluded from its value. */
const UNKNOWN_VALUE: Expr = { op: "text", args: [] };

function rootInputs(
  unit: Unit,
  given: Record<string, string>,
  example: string | undefined,
  report: Report,
): Map<string, string> {
  const declared = unit.template.inputs;
  const isDamaged = unit.template.damaged.has("inputs");
  const values = new Map<string, string>();
  for (const name of Object.keys(given)) {
    if (declared.has(name) || name === OBJECTIVE || isDamaged) continue;
    const hint = suggest(name, declared.keys(), "declare it in the template's inputs, or leave it out");
    report(
      { path: ["inputs"] },
      { code: "unknown-input", message: `the template has no input ${quote(name)}`, hint },
    );
  }
  for (const name of new Set([OBJECTIVE, ...declared.keys()])) {
    const { default: preset, choices } = declared.get(name) ?? {};
    const site = { path: ["inputs", name], key: true as const };
    const isGiven = Object.hasOwn(given, name);
    const value = isGiven ? given[name] : preset;
    if (value !== undefined) {
      if (isGiven && choices && !choices.includes(value)) report(site, notAChoice(name, value, choices));
      values.set(name, value);
    } else if (name !== OBJECTIVE) {
      if (isDamaged) continue;
      const hint = `pass --input ${name}=${choices?.join("|") ?? "VALUE"}, or give it a default`;
      report(site, { code: "missing-input", message: `the input ${quote(name)} has no value`, hint });
    } else if (unit.used.has(name)) {
      if (example !== undefined) values.set(name, choices?.[0] ?? example);
      else
        report(site, {
          code: "missing-input",
          message: "the template uses {{task}}, and there is no objective",
          hint: 'pass --objective "what to do"',
        });
    }
  }
  return values;
}

/** Template to plan: resolve each template, bind the inputs, expand, hash. */
export function compileTemplate(request: CompileRequest): Compilation {
  const resolver = new Resolver(request.loader, request.roles, request.skills);
  const { problems } = resolver;
  const unit = resolver.resolve(request.root, [OBJECTIVE]);
  if (!unit) return { problems };

  const { template } = unit;
  const report: Report = (site, finding) => problems.push({ ...finding, source: template.source, site });
  const values = request.inputs && rootInputs(unit, request.inputs, request.exampleObjective, report);
  const inputs = new Map(
    [OBJECTIVE, ...template.inputs.keys()].map((name) => [name, values?.get(name) ?? UNKNOWN_VALUE]),
  );
  const root: Instance = { unit, inputs, fallbacks: request.fallbacks, skills: [] };
  const expander = new Expander(request.roles, problems);
  expander.expandRoot(root, request.name);
  const pins = Object.fromEntries(expander.pins);
  if (problems.some(isError)) return { problems, pins };

  const plan: Plan = {
    format: 1,
    pins,
    inputs: Object.fromEntries(values ?? []),
    outputs: outputsOf(root),
    steps: expander.steps,
  };
  const excess = tooManyNeeds(plan);
  if (excess) report({ path: ["name"] }, excess);
  if (excess || !values) return { problems, pins };
  if (Object.keys(template.fallbacks).length > 0) plan.fallbacks = template.fallbacks;
  const budget = { ...expander.budget, ...template.budget };
  if (Object.keys(budget).length > 0) plan.budget = budget;
  return { problems, pins, pinned: pinPlan(plan) };
}
