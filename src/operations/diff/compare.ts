import { refName } from "../../plan/expr.js";
import { fingerprint } from "../../plan/fingerprint.js";
import { canonicalJson } from "../../plan/hash.js";
import { isAction, type Json, type Plan, type Step } from "../../plan/plan.js";
import { fieldsOf, readable } from "./fields.js";

export interface StepChange {
  /** Present where many templates are compared. */
  template?: string;
  step: string;
  /** Template keys, sorted. `before` and `after` hold these. */
  fields: string[];
  before: Record<string, Json>;
  after: Record<string, Json>;
}

export interface StepChanges {
  added: string[];
  removed: string[];
  changed: StepChange[];
}

/** Null on the side that lacks the entry. */
export interface EntryChange {
  name: string;
  before: string | null;
  after: string | null;
}

export interface PlanChanges extends StepChanges {
  /** What each added or removed step or inclusion sets. */
  definitions: Record<"added" | "removed", Record<string, Record<string, Json>>>;
  inclusions: StepChanges;
  pins: EntryChange[];
  inputs: EntryChange[];
  outputs: EntryChange[];
  fallbacks: EntryChange[];
  budget: EntryChange[];
  /** The steps that both plans have stand in another order. */
  reordered: boolean;
}

/** Stands for a template that is not there. */
export const NO_PLAN: Plan = { format: 1, pins: {}, inputs: {}, outputs: {}, steps: [] };

const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
const keysOf = (a: object, b: object): string[] =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])].sort();
const byId = (steps: Step[]): Map<string, Step> => new Map(steps.map((step) => [step.id, step]));

function changeOf(older: Step, newer: Step): StepChange {
  const [from, to] = [fieldsOf(older), fieldsOf(newer)];
  const fields = keysOf(from, to).filter((field) => !same(from[field], to[field]));
  const change: StepChange = { step: newer.id, fields, before: {}, after: {} };
  for (const field of fields) {
    const readsAlike = same(readable(field, from[field]), readable(field, to[field]));
    change.before[field] = readable(field, from[field], readsAlike);
    change.after[field] = readable(field, to[field], readsAlike);
  }
  return change;
}

function compareSteps(before: Step[], after: Step[]): StepChanges {
  const [older, newer] = [byId(before), byId(after)];
  return {
    added: [...newer.keys()].filter((id) => !older.has(id)),
    removed: [...older.keys()].filter((id) => !newer.has(id)),
    changed: after.flatMap((step) => {
      const old = older.get(step.id);
      return old && fingerprint(old) !== fingerprint(step) ? changeOf(old, step) : [];
    }),
  };
}

function compareEntries<T>(
  before: Record<string, T> = {},
  after: Record<string, T> = {},
  show: (value: T) => string = String,
): EntryChange[] {
  return keysOf(before, after).flatMap((name) => {
    const [from, to] = [before, after].map((table) => (Object.hasOwn(table, name) ? table[name] : undefined));
    const shown = (value: T | undefined): string | null => (value === undefined ? null : show(value));
    return same(from, to) ? [] : { name, before: shown(from), after: shown(to) };
  });
}

function definitionsOf(plan: Plan, ids: string[]): Record<string, Record<string, Json>> {
  const steps = byId(plan.steps);
  const definitionOf = (id: string): Record<string, Json> =>
    Object.fromEntries(
      Object.entries(fieldsOf(steps.get(id)!))
        .filter(([field, value]) => value !== undefined && field !== "included_by")
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([field, value]) => [field, readable(field, value)]),
    );
  return Object.fromEntries(ids.map((id) => [id, definitionOf(id)]));
}

function sharedOrder(plan: Plan, other: Plan): string[] {
  const shared = byId(other.steps);
  return plan.steps.map(({ id }) => id).filter((id) => shared.has(id));
}

/** Covers all of a plan's bytes, so plans with different hashes never compare as equal. */
export function comparePlans(before: Plan, after: Plan): PlanChanges {
  const isGroup = (step: Step): boolean => !isAction(step);
  const steps = compareSteps(before.steps.filter(isAction), after.steps.filter(isAction));
  const inclusions = compareSteps(before.steps.filter(isGroup), after.steps.filter(isGroup));
  return {
    ...steps,
    definitions: {
      added: definitionsOf(after, [...inclusions.added, ...steps.added]),
      removed: definitionsOf(before, [...inclusions.removed, ...steps.removed]),
    },
    inclusions,
    pins: compareEntries(before.pins, after.pins),
    inputs: compareEntries(before.inputs, after.inputs),
    outputs: compareEntries(before.outputs, after.outputs, refName),
    fallbacks: compareEntries(before.fallbacks, after.fallbacks),
    budget: compareEntries(before.budget, after.budget),
    reordered: !same(sharedOrder(before, after), sharedOrder(after, before)),
  };
}
