import type { OutputType, Tool } from "../plan/action.js";
import type { Budget } from "../plan/budget.js";
import type { Fallbacks, Json, Kind, Outcome } from "../plan/plan.js";
import type { Problem, Source } from "./diagnostic.js";

/** One step as its author meant it: defaults left out, paths normalised, placeholders still in place. */
export interface StepSpec {
  id: string;
  kind?: Kind;
  needs?: string[];
  when?: { step: string; status: Outcome };
  join?: "any";
  if?: string;
  loop?: { until: string; max: number; on_max?: "continue" };
  for_each?: {
    over: string | Json[];
    as: string;
    concurrency?: number;
    max_items?: number;
    max_failures?: number;
  };
  template?: string;
  inputs?: Record<string, string>;
  role?: string;
  instructions?: string;
  acceptance?: string[];
  scope?: string[];
  protect?: string[];
  tools?: Tool[];
  skills?: string[];
  artifacts?: string[];
  output_types?: Record<string, OutputType>;
  command?: string[];
  env?: Record<string, string>;
  checks?: string[][];
  compensate?: string[];
  environment?: { start?: string[]; test?: string[] } & Record<string, Json>;
  workspace?: "checkout";
  must_change?: true;
  locks?: string[];
  session?: string;
  attempts?: number;
  timeout_seconds?: number;
  backoff_seconds?: number;
  step_budget_seconds?: number;
  step_budget_exempt?: true;
}

export interface TemplateStep {
  spec: StepSpec;
  /** Its position among the file's steps. */
  index: number;
  /** The file that `instructions` came from, if not the template's own. */
  instructionsSource?: Source;
  /** The keys that were unreadable, so that what the step seems to lack proves nothing. */
  damaged?: readonly string[];
}

export const isDamaged = (step: TemplateStep, ...keys: string[]): boolean =>
  step.damaged?.some((key) => keys.includes(key)) ?? false;

export interface InputSpec {
  default?: string;
  choices?: string[];
}

export interface Triggers {
  cron?: { schedule: string; input?: Json }[];
  webhook?: { token_env?: string } | null;
}

export interface Template {
  name: string;
  version: string;
  description?: string;
  inputs: Map<string, InputSpec>;
  /** Alias to `step.field`. */
  outputs: Record<string, string>;
  fallbacks: Fallbacks;
  budget: Budget;
  /** They say when it is started and not what it does, so its pin leaves them out. */
  triggers?: Triggers;
  steps: TemplateStep[];
  source: Source;
  /** The parts that were unreadable, so that what they seem to lack proves nothing. */
  damaged: ReadonlySet<string>;
}

/** What reading a file gave. There is a template even with problems, as long as any of it could be read. */
export interface Loaded {
  template?: Template;
  problems: Problem[];
}

export interface Loader {
  load(name: string): Loaded | undefined;
  names(): string[];
}

/** In front of a name, it skips the project's override. */
export const BUILTIN_PREFIX = "builtin:";

/** The input that holds the objective. */
export const OBJECTIVE = "task";

export const INPUT_NAME = /^[\p{L}\p{M}\p{N}_-]+$/u;

/** Inside a loop, the number of the pass. */
export const ITERATION = "iteration";
