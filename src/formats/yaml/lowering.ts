/** What a YAML format is given and gives back, and the pieces that it builds a plan from. */
import type { AttemptRecord, Outputs } from "../../plan/attempt.js";
import type { ActionStep, Expr, Json, Need, Operator, OutputRef, Plan } from "../../plan/plan.js";

/** The formats set no limit, but a process can hold only so many others. */
export const MOST_AT_ONCE = 256;

export interface WorkflowRequest {
  /** The file's name without its ending. */
  stem: string;
  /** The folders in which `config/` may lie, nearest first. */
  roots: string[];
  inputs: Record<string, string>;
  args?: Json;
  roles: readonly string[];
  /** Those that settings define. */
  tools: readonly string[];
}

export interface Lowered {
  name: string;
  version: number;
  /** What the pin is taken over: the file without its descriptions and defaults. */
  meaning: unknown;
  /** Absent after an error. */
  plan?: Omit<Plan, "format" | "pins">;
}

/** The journal of a task, as far as a format's own records need it. */
export type Happening = { at: number } & (
  | { kind: "ended"; succeeded: boolean; reason?: string }
  | { kind: "started" | "retried"; step: ActionStep; attempt: number }
  | { kind: "compacted"; step: ActionStep; before: number; after: number }
  | {
      kind: "finished";
      step: ActionStep;
      attempt: AttemptRecord;
      outputs: Outputs;
      reply?: string;
      trace: string;
    }
  | { kind: "set"; step: ActionStep; values: Record<string, Expr> }
);

export interface ViewedTask {
  id: string;
  name: string;
  created: number;
  folder: string;
  inputs: Record<string, string>;
}

/** Starts its records afresh, and returns what takes each happening from the first. */
export type View = (task: ViewedTask) => (happening: Happening) => void;

export const op = (name: Operator, ...args: Expr[]): Expr => ({ op: name, args });

/** `and` or `or`, with constants folded away. */
function joined(name: "and" | "or", parts: Expr[]): Expr {
  const neutral = name === "and";
  const args = parts.filter((part) => part !== neutral);
  if (args.includes(!neutral)) return !neutral;
  return args.length > 1 ? op(name, ...args) : (args[0] ?? neutral);
}

export const all = (...parts: Expr[]): Expr => joined("and", parts);
export const any = (...parts: Expr[]): Expr => joined("or", parts);

export const outputOf = (step: string, ...path: string[]): OutputRef => ({ step, path });
export const hasStatus = (step: string, status: string): Expr => op("eq", outputOf(step), status);
export const afterEndOf = (step: string): Need => ({ step, on: "ended" });

/** A step's `with`, less what is undefined. */
export function given(values: Record<string, Expr | undefined>): Record<string, Expr> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Record<
    string,
    Expr
  >;
}
