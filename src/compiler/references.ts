import { bodyOf } from "../plan/copies.js";
import { suggest } from "../plan/nearest.js";
import type { OutputRef } from "../plan/plan.js";
import { quote, someOf } from "../plan/refusal.js";
import type { Finding } from "./diagnostic.js";
import { isDamaged, type StepSpec } from "./template.js";
import { cuts, findStep, isInclusion, lastSteps, type Unit, type UnitStep } from "./unit.js";

/** The fields that every step has, with the keys below each. Any key may lie below `artifacts`. */
const FIELDS = new Map<string, string[] | undefined>([
  ["result", []],
  ["accepted", []],
  ["error", []],
  ["artifacts", undefined],
  ["usage", ["input_tokens", "output_tokens", "cached_tokens", "cost_usd"]],
  ["integration", ["commit", "integrated_head"]],
  ["events_artifact", []],
  ["latency_ms", []],
  ["process", ["exit_code", "success", "stdout", "stderr", "latency_ms"]],
]);

const FIELDS_OF_KIND: Record<string, string[]> = {
  environment: ["environment", "evidence"],
  delivery: ["delivery"],
};

/** No id is this long, and cutting a name costs time with the square of its length. */
const LONGEST_REFERENCE = 4096;

export type Resolution = OutputRef | Finding;

const bad = (message: string, hint: Finding["hint"]): Finding => ({ code: "bad-reference", message, hint });

function fieldOf(spec: StepSpec, id: string, path: string[]): Resolution {
  const [field = "", key] = path;
  const declared = spec.output_types ?? {};
  const names = [...Object.keys(declared), ...FIELDS.keys(), ...(FIELDS_OF_KIND[spec.kind ?? ""] ?? [])];
  if (!names.includes(field)) {
    const hint = suggest(field, names, `declare it in that step's output_types, or use ${id}.result`);
    return bad(`step ${quote(id)} has no output ${quote(field)}`, hint);
  }
  const isNested = (type: string): boolean => type === "object" || type === "array";
  const keys = Object.hasOwn(declared, field)
    ? isNested(declared[field]!)
      ? undefined
      : []
    : FIELDS.get(field);
  if (key === undefined || keys === undefined || (keys.includes(key) && path.length === 2))
    return { step: id, path };
  const otherwise = keys.length > 0 ? `it has ${someOf(keys)}` : `use ${id}.${field}, which has no parts`;
  return bad(`${id}.${field} has no key ${quote(path.slice(1).join("."))}`, suggest(key, keys, otherwise));
}

/** Follows an inclusion's aliases down to the step that gives the value. */
export function outputOf(step: UnitStep, id: string, path: string[], orLastStep: boolean): Resolution {
  if (step.spec.for_each) {
    if (path[0] === "results" || path[0] === "failed") return { step: id, path };
    return bad(
      `${quote(id)} runs for each item, so it has no output ${quote(path[0] ?? "")}`,
      `use ${id}.results or ${id}.failed`,
    );
  }
  if (step.spec.loop)
    return outputOf({ ...step, spec: { ...step.spec, loop: undefined } }, bodyOf(id), path, orLastStep);
  if (!isInclusion(step))
    return isDamaged(step, "kind", "template", "output_types", "for_each")
      ? { step: id, path }
      : fieldOf(step.spec, id, path);
  // Why the template could not be read has been reported.
  if (!step.child) return { step: id, path };
  const [name = "", ...rest] = path;
  const alias = step.child.outputs.get(name);
  const last = orLastStep && !alias && [...lastSteps(step.child)].at(-1);
  if (last) {
    const field = last.spec.for_each && name === "result" ? "results" : name;
    return outputOf(last, `${id}.${last.spec.id}`, [field, ...rest], true);
  }
  if (!alias) {
    const { outputs, damaged, source } = step.child.template;
    // An alias that is there but leads nowhere has been reported where it stands.
    if (Object.hasOwn(outputs, name) || damaged.has("outputs") || damaged.has("steps"))
      return { step: id, path };
    return bad(`inclusion ${quote(id)} has no output ${quote(name)}`, () =>
      suggest(name, Object.keys(outputs), `add it to [outputs] in ${source.file}`),
    );
  }
  const [inner, innerPath] = [`${id}.${alias.step}`, [...alias.path, ...rest]];
  const producer = findStep(step.child, alias.step)?.at(-1);
  // An alias for the results of a for_each, or into a loop, has been followed as far as it goes.
  return producer && !producer.spec.for_each
    ? outputOf(producer, inner, innerPath, false)
    : { step: inner, path: innerPath };
}

export type IsNeed = (id: string) => boolean;

/** A step may name thousands of needs and refer to each, but most refer to none. */
export function needsOf(step: UnitStep): IsNeed {
  let ids: Set<string> | undefined;
  return (id) => {
    ids ??= new Set(step.spec.needs);
    return ids.has(id) || isDamaged(step, "needs");
  };
}

/** Needing an inclusion is needing its last steps. */
function isDirectNeed(chain: UnitStep[], isNeed: IsNeed): boolean {
  const id = chain.map((step) => step.spec.id).join(".");
  if (isNeed(id)) return true;
  const holders = chain.slice(0, -1);
  return (
    holders.length > 0 &&
    lastSteps(holders.at(-1)!.child!).has(chain.at(-1)!) &&
    isDirectNeed(holders, isNeed)
  );
}

/**
 * Resolves `step.field.key`, taking the longest step id that fits; undefined if none does.
 * `isNeed` limits the steps that may be named. Without it, this is an entry of `[outputs]`.
 */
export function resolveReference(unit: Unit, name: string, isNeed?: IsNeed): Resolution | undefined {
  if (name.length > LONGEST_REFERENCE) return undefined;
  for (const [id, rest] of cuts(name)) {
    const chain = findStep(unit, id);
    if (!chain) continue;
    if (isNeed && !isDirectNeed(chain, isNeed)) {
      const hint =
        chain.length > 1
          ? "give it an alias in the included template's [outputs]"
          : `add ${quote(id)} to needs`;
      return bad(`${quote(id)} is not a direct need of this step`, hint);
    }
    return outputOf(chain.at(-1)!, id, rest.split("."), isNeed === undefined);
  }
  return undefined;
}

export function noSuchStep(unit: Unit, name: string, otherwise: string): Finding {
  const id = cuts(name.slice(0, LONGEST_REFERENCE)).at(-1)?.[0] ?? name;
  return bad(`no step is named ${quote(id)}`, () => suggest(id, unit.byId.keys(), otherwise));
}
