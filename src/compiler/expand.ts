import { type Budget, strictest } from "../plan/budget.js";
import { bodyOf } from "../plan/copies.js";
import { suggest } from "../plan/nearest.js";
import type { ActionStep, Expr, Fallbacks, Group, GroupStep, OutputRef, Step } from "../plan/plan.js";
import { isAction } from "../plan/plan.js";
import { quote, someOf } from "../plan/refusal.js";
import { resultOfItem } from "./control.js";
import type { Finding, Problem, Report } from "./diagnostic.js";
import { checkFallbacks } from "./roles.js";
import { filledScope } from "./scope.js";
import { BUILTIN_PREFIX, ITERATION } from "./template.js";
import type { Hole, Open, Unit, UnitStep } from "./unit.js";

/** Inputs that are passed on twice double at each level, so a small file can ask for any amount of text. */
const MOST_CHARACTERS = 128 * 1024 * 1024;
/** What a step or an output reference weighs against that limit. */
const NODE_WEIGHT = 40;

/** One use of a unit. */
export interface Instance {
  unit: Unit;
  /** The id of the inclusion; none at the root. */
  group?: string;
  inputs: Map<string, Expr>;
  fallbacks: Fallbacks;
  /** What its inclusions pass down to the steps. */
  skills: string[];
  stepBudget?: number;
  /** For one step's own texts: the repeating group behind each of its variables. */
  variables?: Map<string, string>;
}

class TooMuchText extends Error {}

export function notAChoice(name: string, value: string, choices: string[]): Finding {
  return {
    code: "invalid-value",
    message: `input ${quote(name)} cannot be ${quote(value)}`,
    hint: suggest(value, choices, `use one of ${someOf(choices)}`),
  };
}

const qualified = (group: string | undefined, id: string): string =>
  group === undefined ? id : `${group}.${id}`;

export function outputsOf({ unit, group }: Instance): Record<string, OutputRef> {
  return Object.fromEntries(
    [...unit.outputs].map(([alias, { step, path }]) => [alias, { step: qualified(group, step), path }]),
  );
}

/** Turns units into the plan's flat list of steps: ids get their namespace, and inputs their values. */
export class Expander {
  readonly steps: Step[] = [];
  readonly pins = new Map<string, string>();
  /** The strictest that any template in the plan sets. */
  budget: Budget = {};
  readonly #ids = new Set<string>();
  #characters = 0;

  constructor(
    private readonly roles: readonly string[],
    private readonly problems: Problem[],
  ) {}

  expandRoot(root: Instance, name: string): void {
    const report = this.#reporter(root.unit);
    try {
      this.#pin(name, root.unit, (finding) => report({ path: ["name"] }, finding));
      this.#expand(root);
    } catch (error) {
      if (!(error instanceof TooMuchText)) throw error;
      const message = `with its inputs filled in, the plan would hold more than ${MOST_CHARACTERS / 2 ** 20} MB of text`;
      report(
        { path: ["name"] },
        { code: "too-large", message, hint: "put large values in files, and pass their paths" },
      );
    }
  }

  #reporter({ template, via }: Unit): Report {
    return (site, finding) => this.problems.push({ ...finding, source: template.source, site, via });
  }

  #weigh(characters: number): void {
    this.#characters += characters;
    if (this.#characters > MOST_CHARACTERS) throw new TooMuchText();
  }

  #pin(name: string, { template, pin }: Unit, report: (finding: Finding) => void): void {
    const key = `${name.startsWith(BUILTIN_PREFIX) ? BUILTIN_PREFIX : ""}${template.name}@${template.version}`;
    if ((this.pins.get(key) ?? pin) === pin) this.pins.set(key, pin);
    else
      report({
        code: "duplicate-template",
        message: `two different templates in this plan are both ${key}`,
        hint: "rename one, or give it another version",
      });
  }

  #expand(instance: Instance): void {
    const { unit, group } = instance;
    const report = this.#reporter(unit);
    this.budget = strictest(this.budget, unit.template.budget);
    const fallbacks = { ...instance.fallbacks, ...unit.template.fallbacks };
    checkFallbacks(unit.template.fallbacks, fallbacks, this.roles, report);
    for (const step of unit.steps) {
      const id = qualified(group, step.spec.id);
      if (id.includes(".")) this.#claim(id, step, report);
      const first = this.steps.length;
      const inner = this.#place(step, id, step.child ? { ...instance, fallbacks } : instance, report);
      const planned = this.steps[first]!;
      if (step.control?.if !== undefined) planned.if = this.#fill(step.control.if, instance);
      if (group !== undefined) planned.in = group;
      if (step.needs.length > 0) {
        planned.needs =
          group === undefined
            ? step.needs
            : step.needs.map((need) => ({ ...need, step: qualified(group, need.step) }));
      }
      if (step.spec.join) planned.join = step.spec.join;
      this.#weigh((id.length + NODE_WEIGHT) * (1 + step.needs.length + (step.child?.outputs.size ?? 0)));
      if (inner) this.#expand(inner);
    }
  }

  /** A unit's own ids differ, so only those with a dot can meet another's. */
  #claim(id: string, step: UnitStep, report: Report): void {
    if (this.#ids.has(id))
      report(
        { path: ["steps", step.index, "id"] },
        {
          code: "duplicate-step",
          message: `two steps are named ${quote(id)} once inclusions are expanded`,
          hint: "rename one of them",
        },
      );
    this.#ids.add(id);
  }

  /** Adds the step, inside a group for each way in which it repeats. Returns the inclusion that is still to be expanded, if it is one. */
  #place(step: UnitStep, outermost: string, outer: Instance, report: Report): Instance | undefined {
    const { for_each: each, loop } = step.spec;
    const variables = step.control && new Map<string, string>();
    const instance = variables ? { ...outer, variables } : outer;
    let id = outermost;
    let holder: string | undefined;
    const add = (planned: Step): void =>
      void this.steps.push(holder === undefined ? planned : { ...planned, in: holder });
    const wrap = (group: Group): void => {
      add({ id, do: { group } });
      [id, holder] = [bodyOf(id), id];
    };
    if (each) {
      const result = resultOfItem(step);
      const over = this.#fill(step.control!.over!, outer);
      variables!.set(each.as, id);
      wrap({ each: { ...each, over, result: { ...result, step: qualified(outer.group, result.step) } } });
    }
    if (loop) {
      variables!.set(ITERATION, id);
      wrap({ repeat: { ...loop, until: this.#fill(step.control!.until!, instance) } });
    }
    const inner = step.child && this.#instanceOf(step, id, instance, report);
    const planned = inner ? groupOf(id, inner) : this.#actionOf(step, id, instance);
    if (step.openScope && isAction(planned)) {
      const parts = step.openScope.map((path) => this.#fill(path, instance));
      Object.assign(
        planned,
        filledScope(parts, (index, finding) =>
          report({ path: ["steps", step.index, "scope", index] }, finding),
        ),
      );
    }
    add(planned);
    return inner;
  }

  #instanceOf(step: UnitStep, id: string, outer: Instance, report: Report): Instance {
    const unit = step.child!;
    const declared = unit.template.inputs;
    this.#pin(step.spec.template!, unit, (finding) =>
      report({ path: ["steps", step.index, "template"] }, finding),
    );
    const inputs = new Map<string, Expr>([...declared].map(([name, input]) => [name, input.default ?? ""]));
    for (const [name, open] of Object.entries(step.values)) {
      let value = this.#fill(open, outer);
      const choices = declared.get(name)?.choices;
      if (choices && typeof value !== "string") value = { op: "one_of", args: [value, ...choices] };
      else if (choices && !choices.includes(value as string)) {
        report({ path: ["steps", step.index, "inputs", name] }, notAChoice(name, value as string, choices));
      }
      inputs.set(name, value);
    }
    const skills = [...outer.skills, ...(step.spec.skills ?? [])];
    return {
      unit,
      group: id,
      inputs,
      fallbacks: outer.fallbacks,
      skills,
      stepBudget: step.spec.step_budget_seconds ?? outer.stepBudget,
    };
  }

  #actionOf({ spec, values }: UnitStep, id: string, instance: Instance): ActionStep {
    const kind = spec.kind ?? "agent";
    const action: Record<string, Expr> = {};
    for (const key in values) action[key] = this.#fill(values[key]!, instance);
    if (kind === "agent" && instance.skills.length > 0)
      action.skills = [...new Set([...instance.skills, ...(spec.skills ?? [])])];
    if (instance.stepBudget !== undefined && !spec.step_budget_exempt)
      action.step_budget_seconds ??= instance.stepBudget;
    const step: ActionStep = { do: { kind, with: action }, id };
    if (spec.attempts) step.attempts = spec.attempts;
    if (spec.timeout_seconds) step.timeout = spec.timeout_seconds;
    if (spec.backoff_seconds) step.backoff = spec.backoff_seconds;
    if (spec.scope) step.scope = this.#fill(spec.scope, instance) as string[];
    if (spec.locks) step.locks = this.#fill(spec.locks, instance) as string[];
    if (spec.session) step.locks = [...new Set([...(step.locks ?? []), `session:${spec.session}`])];
    return step;
  }

  #fill(open: Open, instance: Instance): Expr {
    if (typeof open === "string") this.#weigh(open.length + 1);
    if (typeof open !== "object" || open === null) return open;
    if (Array.isArray(open)) return open.map((item) => this.#fill(item, instance));
    if ("map" in open) {
      return {
        map: Object.fromEntries(
          Object.entries(open.map).map(([key, item]) => [key, this.#fill(item, instance)]),
        ),
      };
    }
    if ("op" in open) return { op: open.op, args: open.args.map((arg) => this.#fill(arg, instance)) };
    if ("value" in open) {
      const value = valueIn(open.value, instance);
      this.#weigh(weightOf(value));
      // Inputs are text, but one that is just an output or an item keeps its type for a condition.
      return typeof value === "object" &&
        value !== null &&
        "op" in value &&
        value.op === "text" &&
        value.args.length === 1
        ? value.args[0]!
        : value;
    }
    const args: Expr[] = [];
    for (const part of open.parts)
      this.#append(args, typeof part === "string" ? part : valueIn(part, instance));
    return args.every((arg) => typeof arg === "string") ? args.join("") : { op: "text", args };
  }

  #append(args: Expr[], value: Expr): void {
    this.#weigh(weightOf(value));
    const isText =
      typeof value === "object" &&
      value !== null &&
      "op" in value &&
      value.op === "text" &&
      value.args.length > 0;
    for (const arg of isText ? value.args : [value]) {
      if (typeof arg === "string" && typeof args.at(-1) === "string") args[args.length - 1] += arg;
      else if (arg !== "") args.push(arg);
    }
  }
}

function valueIn(hole: Hole, { inputs, variables, group }: Instance): Expr {
  if ("input" in hole) return inputs.get(hole.input) ?? "";
  if ("step" in hole) return { step: qualified(group, hole.step), path: hole.path };
  return { var: variables!.get(hole.variable)!, ...(hole.path.length > 0 && { path: hole.path }) };
}

function weightOf(value: Expr): number {
  if (typeof value === "string") return value.length;
  const args = typeof value === "object" && value !== null && "op" in value ? value.args : [];
  return args.reduce<number>((sum, arg) => sum + weightOf(arg), NODE_WEIGHT);
}

function groupOf(id: string, instance: Instance): GroupStep {
  const { outputs, template } = instance.unit;
  const group: Group = {};
  if (outputs.size > 0) group.outputs = outputsOf(instance);
  if (Object.keys(template.fallbacks).length > 0) group.fallbacks = template.fallbacks;
  return { id, do: { group } };
}
