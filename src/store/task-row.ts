import type { Json } from "../plan/plan.js";
import type { TaskStatus } from "../scheduler/state.js";

/** How a task was asked for: what it takes to compile it again. */
export interface Submission {
  /** A template's name, or its file: relative if it lies in the repository. */
  source: string;
  /** As given, without the template's defaults. */
  inputs: Record<string, string>;
  /** It was run against the lock file. */
  unlocked: boolean;
  /** `--base` was given, so delivery may push commits that origin lacks. */
  baseWasGiven: boolean;
  /** For a plan with a `folder`: where it was started, how its file is read, and the JSON that it was given. */
  origin?: string;
  format?: string;
  args?: Json;
  /** The repository and the commit behind a plan's `workspace`. */
  workspace?: { repo: string; base: string };
  /** How many tasks have started one another to get here. */
  depth?: number;
  /** From the server: the workflow's `templates` at the time, a digest of the request's input, and the work item. */
  served?: { templates: string[]; input: string; item?: string };
  /** The server that runs it, and the name under which its workers know the repository. */
  temporal?: { address: string; namespace: string; project: string };
  rerun?: {
    of: string;
    /** The steps that run again whatever their basis. */
    forced: string[];
    /** Successes are kept whatever their basis. */
    keepsAll: boolean;
  };
}

export interface NewTask {
  id: string;
  repo: string;
  template: string;
  objective: string;
  /** Empty for a task without a branch. */
  base: string;
  plan_hash: string;
  settings_hash: string;
}

export interface TaskRow extends NewTask {
  number: number;
  /** As last journalled. `statusOf` also knows whether the owner lives. */
  status: TaskStatus;
  created: number;
  /** A `Submission`, as JSON. */
  submission: string;
}

/** It runs on Temporal, for all that this store knows. Its owner here only follows it, and nobody else may journal for it. */
export const isAway = ({ status, submission }: TaskRow): boolean =>
  status === "running" && (JSON.parse(submission) as Submission).temporal !== undefined;
