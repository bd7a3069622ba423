import { canonicalJson, sha256Hex } from "../plan/hash.js";
import { suggest } from "../plan/nearest.js";
import type { Need } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding, Place, Report } from "./diagnostic.js";
import { checkFlow } from "./flow.js";
import { needsOf, noSuchStep, resolveReference } from "./references.js";
import { unknownRole, unknownSkill } from "./roles.js";
import { isDamaged, type Template } from "./template.js";
import { findStep, holderOf, idsAround, isInclusion, mayBeUnread, type Unit, type UnitStep } from "./unit.js";
import { readValues } from "./values.js";

export interface Surroundings {
  /** The inputs that the template declares or is given. */
  inputs: ReadonlySet<string>;
  roles: readonly string[];
  skills: readonly string[];
  via: readonly Place[];
  /** Resolves the template that an inclusion names, or reports why it cannot. */
  include(step: UnitStep, report: Report): Unit | undefined;
  reportAt(place: Place, finding: Finding): void;
}

function reportUnknownNeed(unit: Unit, step: UnitStep, index: number, report: Report): void {
  const id = step.spec.needs![index]!;
  if (mayBeUnread(unit, id)) return;
  const hint = (): string => {
    const others = idsAround(unit, id).filter((other) => other !== step.spec.id);
    return suggest(id, others, "add a step with that id, or remove the need");
  };
  report(
    { path: ["steps", step.index, "needs", index] },
    { code: "unknown-step", message: `no step is named ${quote(id)}`, hint },
  );
}

/** Most steps have too few needs to be worth a set. */
const hasRepeats = (ids: string[]): boolean =>
  ids.length > 8 ? new Set(ids).size < ids.length : ids.some((id, index) => ids.indexOf(id) < index);

function resolveNeeds(unit: Unit, step: UnitStep, report: Report): void {
  const { needs = [], when } = step.spec;
  const known = needs.filter((id, index) => {
    const holder = holderOf(unit, id);
    if (holder) unit.looksAhead ||= holder.position >= step.position;
    else reportUnknownNeed(unit, step, index, report);
    return holder;
  });
  step.needs = (hasRepeats(known) ? [...new Set(known)] : known).map(
    (id): Need => (id === when?.step ? { step: id, on: when.status } : { step: id }),
  );
  if (!when || needs.includes(when.step) || isDamaged(step, "needs")) return;
  const otherwise = `add ${quote(when.step)} to needs`;
  report(
    { path: ["steps", step.index, "when", "step"] },
    {
      code: "bad-reference",
      message: `when.step names ${quote(when.step)}, which is not a direct need of this step`,
      hint: findStep(unit, when.step)
        ? otherwise
        : suggest(when.step, needs, "name one of this step's needs"),
    },
  );
}

function resolveOutputs(unit: Unit, report: Report): void {
  for (const [alias, name] of Object.entries(unit.template.outputs)) {
    const malformed: Finding = {
      code: "bad-reference",
      message: `${quote(name)} is not of the form step.field`,
      hint: 'write it as in result = "build.result"',
    };
    const found =
      resolveReference(unit, name) ??
      (name.includes(".") && !name.startsWith("$")
        ? noSuchStep(unit, name, "name a step of this template")
        : malformed);
    if ("step" in found) unit.outputs.set(alias, found);
    else if (!unit.template.damaged.has("steps")) report({ path: ["outputs", alias] }, found);
  }
}

/** Over meaning: descriptions, spelling and empty tables stay out. */
function pinOf({ name, version, inputs, outputs, fallbacks, budget }: Template, steps: object[]): string {
  const tables = Object.entries({ inputs: Object.fromEntries(inputs), outputs, fallbacks, budget });
  const filled = tables.filter(([, table]) => Object.keys(table).length > 0);
  return sha256Hex(canonicalJson({ name, version, ...Object.fromEntries(filled), steps }));
}

/** Resolves and checks every name in one template. */
export function resolveTemplate(template: Template, around: Surroundings): Unit {
  const report: Report = (site, finding) => around.reportAt({ source: template.source, site }, finding);
  const unit: Unit = {
    template,
    via: around.via,
    steps: [],
    byId: new Map(),
    outputs: new Map(),
    used: new Set(),
    pin: "",
    actions: 0,
    groups: 0,
    depth: 0,
    nearMissSearches: 0,
    looksAhead: false,
  };
  const steps = template.steps.map(
    ({ spec, index, instructionsSource, damaged }): UnitStep => ({
      spec,
      index,
      instructionsSource,
      damaged,
      position: -1,
      needs: [],
      values: {},
    }),
  );
  for (const step of steps) {
    const { id, role } = step.spec;
    if (unit.byId.has(id)) {
      report(
        { path: ["steps", step.index, "id"] },
        { code: "duplicate-step", message: `two steps are named ${quote(id)}`, hint: "rename one of them" },
      );
    } else {
      unit.byId.set(id, step);
      step.position = unit.steps.push(step) - 1;
    }
    if (role !== undefined && !around.roles.includes(role))
      report({ path: ["steps", step.index, "role"] }, unknownRole(role, around.roles));
    step.spec.skills?.forEach((skill, index) => {
      if (!around.skills.includes(skill))
        report({ path: ["steps", step.index, "skills", index] }, unknownSkill(skill, around.skills));
    });
    if (isInclusion(step)) step.child = around.include(step, report);
    unit.actions += step.child?.actions ?? 1;
    if (step.child) {
      unit.groups += step.child.groups + 1;
      unit.depth = Math.max(unit.depth, step.child.depth + 1);
    }
  }
  const pinned = steps.map((step) => {
    resolveNeeds(unit, step, report);
    return readValues(step, { unit, inputs: around.inputs, isNeed: needsOf(step) }, around.reportAt);
  });
  resolveOutputs(unit, report);
  checkFlow(unit, report);
  unit.pin = pinOf(template, pinned);
  return unit;
}
