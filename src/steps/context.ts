import { join } from "node:path";
import type { Action } from "../plan/action.js";
import type { AttemptId, AttemptRecord, Blobs, Checkpoint } from "../plan/attempt.js";
import type { ActionStep, Json, OutputRef } from "../plan/plan.js";
import type { Runner } from "../process/runner.js";
import type { Settings } from "../settings/schema.js";
import type { TaskBranch } from "../workspace/branch.js";
import type { Provenance } from "../workspace/message.js";
import { stepSlug } from "../workspace/names.js";
import type { Pool } from "../workspace/pool.js";
import type { Repository } from "../workspace/repository.js";

/** What all attempts of a task share. */
export interface TaskContext extends Provenance {
  base: string;
  settings: Settings;
  /** Horde's environment over `credentials.env`. */
  hostEnv: NodeJS.ProcessEnv;
  /** The task's own folder in the data folder. */
  directory: string;
  blobs: Blobs;
  repository: Repository;
  branch: TaskBranch;
  pool: Pool;
  /** The executable of horde, and its data folder. */
  bin: string;
  dataDir: string;
  /** Pushes the task's audit record, as it stands now, to origin. */
  publishRecord(): Promise<void>;
  /** The task is being interrupted or cancelled. */
  signal: AbortSignal;
}

export interface NeedReport {
  step: string;
  state: string;
  result: string;
  error?: string;
}

/** What the engine hands over to have one attempt run. */
export interface Assignment {
  step: ActionStep;
  /** All of the step's attempts. The last is this one, with its checkpoints if it is being continued. */
  attempts: readonly AttemptRecord[];
  slot: number;
  read(ref: OutputRef): Json;
  needs(): NeedReport[];
  /** On disk when it returns. */
  checkpoint(checkpoint: Checkpoint): void;
  /** Runs once the attempt's end is on disk. Until then a resume may still look into its worktree. */
  afterEnd(cleanUp: () => void): void;
}

/** An attempt under way. */
export interface Attempt extends Assignment {
  id: AttemptId;
  task: TaskContext;
  action: Action;
  runner: Runner;
  /** The attempt has run out of time, or its task is stopping. */
  signal: AbortSignal;
  /** Starts the attempt's clock. Preparing its workspace does not count against the timeout. */
  startClock(): void;
  /** The message to fail with, once time has run out. */
  timedOut(): string | undefined;
}

export function attemptFolder(taskFolder: string, { step, attempt }: AttemptId): string {
  return join(taskFolder, "steps", stepSlug(step), String(attempt));
}
