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
