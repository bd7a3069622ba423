import { suggest } from "../plan/nearest.js";
import { MOST_STEPS } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding, Place, Problem, Report } from "./diagnostic.js";
import { resolveTemplate } from "./resolve.js";
import { isDamaged, type Loaded, type Loader, type Template } from "./template.js";
import type { Unit, UnitStep } from "./unit.js";

/** Enough for that many steps in a tree that forks at every level. */
const MOST_INCLUSIONS = 2 * MOST_STEPS;
const MOST_LEVELS = 64;

const TOO_DEEP: Finding = {
  code: "too-large",
  message: `inclusions are nested more than ${MOST_LEVELS} levels deep`,
  hint: "include fewer templates inside one another",
};

export function unknownTemplate(name: string, loader: Loader): Finding {
  const otherwise = "add it to .horde/templates, or see `horde templates` for those that exist";
  return {
    code: "unknown-template",
    message: `no template is named ${quote(name)}`,
    hint: () => suggest(name, loader.names(), otherwise),
  };
}

function checkSupplied(step: UnitStep, child: Unit, report: Report): void {
  const supplied = step.spec.inputs ?? {};
  const { inputs, damaged, name: template } = child.template;
  if (damaged.has("inputs")) return;
  for (const [name, input] of inputs) {
    if (input.default !== undefined || Object.hasOwn(supplied, name) || isDamaged(step, "inputs")) continue;
    report(
      { path: ["steps", step.index, step.spec.inputs ? "inputs" : "template"] },
      {
        code: "missing-input",
        message: `template ${quote(template)} needs the input ${quote(name)}`,
        hint: `add it to this step, as in inputs = { ${name} = "{{${name}}}" }`,
      },
    );
  }
  for (const name of Object.keys(supplied)) {
    if (inputs.has(name) || child.used.has(name) || damaged.has("steps")) continue;
    report(
      { path: ["steps", step.index, "inputs", name], key: true },
      {
        severity: "warning",
        code: "unknown-input",
        message: `template ${quote(template)} neither declares nor uses ${quote(name)}`,
        hint: suggest(name, inputs.keys(), "remove it"),
      },
    );
  }
}

/** Resolves a template and all that it includes, each once, and collects their problems. */
export class Resolver {
  readonly problems: Problem[] = [];
  /** By template, then by the undeclared inputs that it was given. */
  readonly #units = new Map<Template, Map<string, Unit | undefined>>();
  readonly #read = new Set<Loaded>();
  readonly #open: Template[] = [];
  #isOversized = false;

  constructor(
    private readonly loader: Loader,
    private readonly roles: readonly string[],
    private readonly skills: readonly string[],
  ) {}

  /** Undefined if the template could not be read or is too large to expand. */
  resolve(loaded: Loaded, supplied: readonly string[], via: readonly Place[] = []): Unit | undefined {
    if (!this.#read.has(loaded))
      for (const problem of loaded.problems) this.problems.push({ ...problem, via });
    this.#read.add(loaded);
    const { template } = loaded;
    if (!template) return undefined;
    const undeclared = supplied.filter((name) => !template.inputs.has(name)).sort();
    const variants = this.#units.get(template) ?? new Map<string, Unit | undefined>();
    this.#units.set(template, variants);
    if (!variants.has(undeclared.join()))
      variants.set(undeclared.join(), this.#resolveAfresh(template, undeclared, via));
    return variants.get(undeclared.join());
  }

  #resolveAfresh(template: Template, undeclared: string[], via: readonly Place[]): Unit | undefined {
    const reportAt = (place: Place, finding: Finding): void =>
      void this.problems.push({ ...finding, ...place, via });
    this.#open.push(template);
    const unit = resolveTemplate(template, {
      inputs: new Set([...template.inputs.keys(), ...undeclared]),
      roles: this.roles,
      skills: this.skills,
      via,
      reportAt,
      include: (step, report) => this.#include(step, template, via, report),
    });
    this.#open.pop();
    if (unit.actions <= MOST_STEPS && unit.groups <= MOST_INCLUSIONS) return unit;
    // Those that include an oversized template are not reported as well.
    if (this.#isOversized) return undefined;
    this.#isOversized = true;
    const [count, limit] =
      unit.actions > MOST_STEPS
        ? [`${unit.actions} steps`, MOST_STEPS]
        : [`${unit.groups} inclusions`, MOST_INCLUSIONS];
    reportAt(
      { source: template.source, site: { path: ["name"] } },
      {
        code: "too-large",
        message: `${quote(template.name)} expands to ${count}; the limit is ${limit}`,
        hint: "split the work into several tasks",
      },
    );
    return undefined;
  }

  #include(step: UnitStep, parent: Template, via: readonly Place[], report: Report): Unit | undefined {
    const name = step.spec.template!;
    const site = { path: ["steps", step.index, "template"] };
    const refuse = (finding: Finding): undefined => void report(site, finding);
    const loaded = this.loader.load(name);
    if (!loaded) return refuse(unknownTemplate(name, this.loader));
    if (loaded.template && this.#open.includes(loaded.template)) {
      const circle = [...this.#open.slice(this.#open.indexOf(loaded.template)), loaded.template];
      const extendsBuiltin = this.loader.load(`builtin:${name}`) !== undefined;
      return refuse({
        code: "recursive-template",
        message: `a template includes itself: ${circle.map((template) => template.name).join(" -> ")}`,
        hint: extendsBuiltin
          ? `to extend the built-in, write template = "builtin:${name}"`
          : "remove one of these inclusions",
      });
    }
    if (via.length >= MOST_LEVELS) return refuse(TOO_DEEP);
    const child = this.resolve(loaded, Object.keys(step.spec.inputs ?? {}), [
      { source: parent.source, site },
      ...via,
    ]);
    if (child && via.length + child.depth >= MOST_LEVELS) return refuse(TOO_DEEP);
    if (child) checkSupplied(step, child, report);
    return child;
  }
}
