/**
 * The Plan: what every workflow format compiles to, and all that a task runs from.
 * Its canonical bytes are hashed and stored, so defaults are left out and never change.
 */

import type { Budget } from "./budget.js";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** An output of a step that has ended. `path` starts with the field's name; in a condition, an empty one means the status. */
export interface OutputRef {
  step: string;
  path: string[];
}

/** `text` joins its arguments. `one_of` is its first argument, which must equal one of the others. The rest make conditions. */
export const OPERATORS = [
  "text",
  "one_of",
  "eq",
  "ne",
  "lt",
  "le",
  "gt",
  "ge",
  "in",
  "not_in",
  "and",
  "or",
  "not",
] as const;
export type Operator = (typeof OPERATORS)[number];

/** The item or the pass number of the repeating group `var`. A copy of its body has the value in its place. */
export interface Variable {
  var: string;
  path?: string[];
}

/** A literal is final: nothing scans it for placeholders again. */
export type Expr =
  | string
  | number
  | boolean
  | null
  | Expr[]
  | OutputRef
  | Variable
  | { map: Record<string, Expr> }
  | { op: Operator; args: Expr[] };

export const OUTCOMES = ["succeeded", "failed", "skipped"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Need {
  step: string;
  /** The branch condition. Without it the need must succeed, and its failure blocks the step. */
  on?: Outcome;
}

export const KINDS = ["agent", "command", "simulated", "environment", "delivery", "approval"] as const;
export type Kind = (typeof KINDS)[number];

export type Fallbacks = Record<string, string>;

export interface Repeat {
  until: Expr;
  max: number;
  on_max?: "continue";
}

export interface Each {
  over: Expr;
  as: string;
  /** What `results` lists for each copy. */
  result: OutputRef;
  concurrency?: number;
  max_items?: number;
  max_failures?: number;
}

/** An inclusion, a loop or a `for_each`: the steps whose `in` names it succeed, fail or are skipped as one. */
export interface Group {
  repeat?: Repeat;
  each?: Each;
  outputs?: Record<string, OutputRef>;
  fallbacks?: Fallbacks;
}

interface Placed {
  id: string;
  in?: string;
  needs?: Need[];
  join?: "any";
  if?: Expr;
  /** In a task's graph, never in a plan: the step of the plan that this is a copy of. */
  copyOf?: string;
}

export interface ActionStep extends Placed {
  attempts?: number;
  /** Seconds per attempt. */
  timeout?: number;
  /** Seconds between attempts. */
  backoff?: number;
  scope?: string[];
  /** Set if an item is part of the scope. `scope` then only shows its outline. */
  scopeFrom?: Expr[];
  locks?: string[];
  do: { kind: Kind; with: Record<string, Expr> };
}

export interface GroupStep extends Placed {
  do: { group: Group };
}

export type Step = ActionStep | GroupStep;

export interface Plan {
  format: 1;
  /** The hash of the plan that this one adds steps to. */
  parent?: string;
  /** `name@version` to the hash of that template's meaning. */
  pins: Record<string, string>;
  inputs: Record<string, string>;
  outputs: Record<string, OutputRef>;
  fallbacks?: Fallbacks;
  budget?: Budget;
  /** Flat, in the author's order; a group stands before the steps that it holds. */
  steps: Step[];
}

export function isAction(step: Step): step is ActionStep {
  return "kind" in step.do;
}

/** A copy of the step in which `change` has been applied to each expression but those of its scope. */
export function mapExprs(step: Step, change: (expr: Expr) => Expr): Step {
  const table = <T extends Expr>(entries: Record<string, T>): Record<string, T> =>
    (change({ map: entries }) as { map: Record<string, T> }).map;
  const guard = step.if === undefined ? {} : { if: change(step.if) };
  if (isAction(step)) return { ...step, ...guard, do: { kind: step.do.kind, with: table(step.do.with) } };
  const group = { ...step.do.group };
  if (group.outputs) group.outputs = table(group.outputs);
  if (group.repeat) group.repeat = { ...group.repeat, until: change(group.repeat.until) };
  if (group.each)
    group.each = {
      ...group.each,
      over: change(group.each.over),
      result: change(group.each.result) as OutputRef,
    };
  return { ...step, ...guard, do: { group } };
}
