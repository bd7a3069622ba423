import type { Need, Operator, OutputRef } from "../plan/plan.js";
import type { Place } from "./diagnostic.js";
import { isDamaged, type Template, type TemplateStep } from "./template.js";

/** A placeholder in the author's text. */
export type Hole = { input: string } | { variable: string; path: string[] } | OutputRef;

/** The author's text after its one scan. A plain string has no placeholders. */
export type Text = string | { parts: (string | Hole)[] };

/** A value of a step, with its texts scanned. */
export type Open =
  | Text
  | number
  | boolean
  | null
  | Open[]
  | { map: Record<string, Open> }
  | { value: Hole }
  | { op: Operator; args: Open[] };

export interface UnitStep extends TemplateStep {
  /** Among its unit's steps, which lack those that could not be read or repeat an id. */
  position: number;
  needs: Need[];
  /** The included template, if this is an inclusion and that could be read. */
  child?: Unit;
  /** An action's `with`, or an inclusion's inputs. */
  values: Record<string, Open>;
  control?: { if?: Open; until?: Open; over?: Open };
  /** Its scope, if that has placeholders. */
  openScope?: Text[];
}

/** A template with its names resolved. It is checked once, however often it is included. */
export interface Unit {
  template: Template;
  via: readonly Place[];
  steps: UnitStep[];
  byId: Map<string, UnitStep>;
  outputs: Map<string, OutputRef>;
  /** The inputs that its texts use. */
  used: Set<string>;
  pin: string;
  /** After expansion. */
  actions: number;
  groups: number;
  depth: number;
  /** How often its ids were searched for one that a text nearly names. */
  nearMissSearches: number;
  /** Some step needs itself or one that is written after it. Only then can there be a cycle. */
  looksAhead: boolean;
  /** What `lastSteps` found. */
  last?: Set<UnitStep>;
}

export const isInclusion = (step: TemplateStep): boolean => step.spec.template !== undefined;

/** Where `name` could be cut into a step id and a rest, longest id first. */
export function cuts(name: string): [id: string, rest: string][] {
  const found: [string, string][] = [];
  for (let dot = name.lastIndexOf("."); dot > 0; dot = name.lastIndexOf(".", dot - 1)) {
    found.push([name.slice(0, dot), name.slice(dot + 1)]);
  }
  return found;
}

/** The step called `id`, after the inclusions that hold it, outermost first. */
export function findStep(unit: Unit, id: string): UnitStep[] | undefined {
  const own = unit.byId.get(id);
  if (own) return [own];
  for (const [prefix, rest] of cuts(id)) {
    const holder = unit.byId.get(prefix);
    // The steps of a body that repeats have no one name.
    const inner = holder?.child && !holder.spec.loop && !holder.spec.for_each && findStep(holder.child, rest);
    if (inner) return [holder, ...inner];
  }
  return undefined;
}

/** The unit's own step that is called `id`, or that holds the step so called. */
export const holderOf = (unit: Unit, id: string): UnitStep | undefined =>
  unit.byId.get(id) ?? findStep(unit, id)?.[0];

/** The steps that no other step of the unit needs. */
export function lastSteps(unit: Unit): ReadonlySet<UnitStep> {
  if (unit.last) return unit.last;
  const needed = new Set(unit.steps.flatMap((step) => step.spec.needs ?? []));
  unit.last = new Set(unit.steps.filter((step) => !needed.has(step.spec.id)));
  return unit.last;
}

/** Whether `id` could name a step that is missing only because of a problem already reported. */
export function mayBeUnread(unit: Unit, id: string): boolean {
  if (unit.template.damaged.has("steps")) return true;
  return cuts(id).some(([prefix, rest]) => {
    const holder = unit.byId.get(prefix);
    if (holder?.child) return mayBeUnread(holder.child, rest);
    return holder && (isInclusion(holder) || isDamaged(holder, "template"));
  });
}

/** The ids that `id` may be a misspelling of: the unit's own, and those of the inclusions that it reaches into. */
export function idsAround(unit: Unit, id: string): string[] {
  const inner = cuts(id).flatMap(([prefix, rest]) => {
    const child = unit.byId.get(prefix)?.child;
    return child ? idsAround(child, rest).map((name) => `${prefix}.${name}`) : [];
  });
  return [...inner, ...unit.byId.keys()];
}
