/**
 * The Plan: what every workflow format compiles to, and all that a task runs from.
 * Its canonical bytes are hashed and stored, so defaults are left out and never change.
 */

import type { Budget } from "./budget.js";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/**
 * An output of a step that has ended. `path` starts with the field's name; in a condition, an empty one means the status.
 * With an empty `step` it is a variable, as the step that reads it sees it.
 */
export interface OutputRef {
  step: string;
  path: string[];
}

export const OPERATORS = [
  "text",
  /** Its first argument, which must equal one of the others. */
  "one_of",
  /** Only an attempt evaluates these: a MiniJinja template with its names, and two readings of text. */
  "render",
  "parse_json",
  "is_true",
  /** Only the scheduler evaluates the rest. `case` takes conditions and values in turn, then one more value. */
  "case",
  "add",
  "or_null",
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
  /**
   * The branch condition. Without it the need must succeed, and its failure blocks the step.
   * `ended` also lets the step run after a need that was not needed, or whose failure is tolerated.
   */
  on?: Outcome | "ended";
}

export const isBranch = (need: Need): need is Need & { on: Outcome } =>
  need.on !== undefined && need.on !== "ended";

export const KINDS = ["agent", "command", "simulated", "environment", "delivery", "approval"] as const;
/** A `tool` step calls a tool by name, and a `value` step only works out its `value`. */
export const PLAN_KINDS = [...KINDS, "tool", "value"] as const;
export type Kind = (typeof PLAN_KINDS)[number];

export type Fallbacks = Record<string, string>;

export interface Repeat {
  until: Expr;
  max: number;
  on_max?: "continue";
  /** Tested before `until`. If it holds, the loop fails. */
  give_up?: Required<Exit>;
  /** Its passes are attempts at its body, so a failure in one stops only that pass. */
  retries?: true;
  /** Seconds between such passes. */
  backoff?: number;
}

/** Ends the task early: nothing more starts. With an error, the task has failed. */
export interface Exit {
  if: Expr;
  error?: string;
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
  /** The steps inside start with these, and what they set stays inside. */
  variables?: Record<string, Expr>;
  /** Seconds for all that it holds. */
  timeout?: number;
  /** All or nothing: once started it runs to its end, and once it has succeeded nothing undoes it. This is its error. */
  rollback?: Expr;
}

interface Placed {
  id: string;
  /** What its author calls it, in a plan whose ids are made up. There, a step without one is plumbing. */
  name?: string;
  in?: string;
  needs?: Need[];
  join?: "any";
  if?: Expr;
  /** Variables that it sets once it has succeeded, or failed in a way that is tolerated. */
  set?: Record<string, Expr>;
  /** Tested after `set`. */
  exits?: Exit[];
  /** In a task's graph, never in a plan: the step of the plan that this is a copy of. */
  copyOf?: string;
}

export interface ActionStep extends Placed {
  attempts?: number;
  /** Its failure blocks nothing and fails nothing, unless the attempt was a fatal one. */
  tolerate?: true;
  /** Seconds per attempt. Zero is no limit. */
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

export const WORKSPACE_KINDS = ["git_worktree", "dir"] as const;
export const CLEANUPS = ["on_success", "always", "never"] as const;

/** A directory that is made for the task, in which all of its steps work. */
export interface OwnWorkspace {
  kind: (typeof WORKSPACE_KINDS)[number];
  repo: string;
  base: string;
  /** The task's id follows it. */
  branch: string;
  cleanup: (typeof CLEANUPS)[number];
}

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
  /** In place of waiting for a person, an agent step that passes the budget fails. */
  overrun?: "fail";
  tokensPerMinute?: number;
  /** Set if the task has no branch, and works in this folder. It is relative to where the task was started. */
  folder?: string;
  workspace?: OwnWorkspace;
  /** After a failure nothing more starts. `cancel` also stops what is running. */
  onFailure?: "stop" | "cancel";
  /** In place of the settings' `concurrency`. */
  slots?: number;
  /** Seconds from the task's start, after which no step starts. */
  deadline?: number;
  variables?: Record<string, Expr>;
  /** Flat, in the author's order; a group stands before the steps that it holds. */
  steps: Step[];
}

export const MOST_STEPS = 200_000;

export function isAction(step: Step): step is ActionStep {
  return "kind" in step.do;
}

/** A copy of the step in which `change` has been applied to each expression but those of its scope. */
export function mapExprs(step: Step, change: (expr: Expr) => Expr): Step {
  const table = <T extends Expr>(entries: Record<string, T>): Record<string, T> =>
    (change({ map: entries }) as { map: Record<string, T> }).map;
  const guard: Pick<Step, "if" | "set" | "exits"> = {};
  if (step.if !== undefined) guard.if = change(step.if);
  if (step.set) guard.set = table(step.set);
  if (step.exits) guard.exits = step.exits.map((exit) => ({ ...exit, if: change(exit.if) }));
  if (isAction(step)) return { ...step, ...guard, do: { kind: step.do.kind, with: table(step.do.with) } };
  const group = { ...step.do.group };
  if (group.outputs) group.outputs = table(group.outputs);
  if (group.variables) group.variables = table(group.variables);
  if (group.rollback) group.rollback = change(group.rollback);
  if (group.repeat) {
    const { until, give_up } = group.repeat;
    group.repeat = { ...group.repeat, until: change(until) };
    if (give_up) group.repeat.give_up = { ...give_up, if: change(give_up.if) };
  }
  if (group.each)
    group.each = {
      ...group.each,
      over: change(group.each.over),
      result: change(group.each.result) as OutputRef,
    };
  return { ...step, ...guard, do: { group } };
}
