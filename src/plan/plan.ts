/**
 * The Plan: what every workflow format compiles to, and all that a task runs from.
 * Its canonical bytes are hashed and stored, so defaults are left out and never change.
 */

import type { Budget } from "./budget.js";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** An output of a step that has ended. `path` starts with the field's name. */
export interface OutputRef {
  step: string;
  path: string[];
}

/** `text` joins its arguments. `one_of` is its first argument, which must equal one of the others. */
export const OPERATORS = ["text", "one_of"] as const;

/** A literal is final: nothing scans it for placeholders again. */
export type Expr =
  | string
  | number
  | boolean
  | null
  | Expr[]
  | OutputRef
  | { map: Record<string, Expr> }
  | { op: (typeof OPERATORS)[number]; args: Expr[] };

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

/** An inclusion: the steps whose `in` names it succeed, fail or are skipped as one. */
export interface Group {
  outputs?: Record<string, OutputRef>;
  fallbacks?: Fallbacks;
}

interface Placed {
  id: string;
  in?: string;
  needs?: Need[];
  join?: "any";
}

export interface ActionStep extends Placed {
  attempts?: number;
  /** Seconds per attempt. */
  timeout?: number;
  /** Seconds between attempts. */
  backoff?: number;
  scope?: string[];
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
