import { join } from "node:path";
import type { Action } from "../plan/action.js";
import type { AttemptId, AttemptRecord, Blobs, Checkpoint } from "../plan/attempt.js";
import type { ActionStep, Json, OutputRef } from "../plan/plan.js";
import type { WorkerOperation } from "../plan/worker-operations.js";
import { FILES } from "../process/files.js";
import type { Runner } from "../process/runner.js";
import type { Settings } from "../settings/schema.js";
import type { Branch } from "../workspace/branch.js";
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
  /** Where a task without a branch works. It then has no use for `repository`, `branch` and `pool`. */
  folder?: string;
  /** Where it was started. */
  origin: string;
  /** Does work unless that key has given a value before, in any task. */
  once(
    key: string[],
    signal: AbortSignal,
    work: () => Promise<Json | undefined>,
  ): Promise<{ value?: Json; isKnown?: true }>;
  /** Starts another task in the background, and gives its id. */
  startWorkflow(name: string, input: Json): Promise<string>;
  blobs: Blobs;
  repository: Repository;
  branch: Branch;
  pool: Pool;
  /** Set where artifacts have to travel. */
  largestArtifactMib?: number;
  /** The values in the files that its worktrees get. */
  copiedSecrets: string[];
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

/** A running attempt's way to the rest of its task. */
export interface Colleagues {
  token: string;
  /** When it last stored an artifact or proposed steps. */
  progressAt: number;
  /** Its scope as claims and transfers have left it. */
  held(): string[];
  /** A question that it has asked, and to which it has seen no answer. */
  awaitedQuestion(): string | undefined;
  /** For its prompt. */
  news(): {
    messages: { from: string; body: string; isAnswer?: true }[];
    skills: { name: string; description: string }[];
    proposed: string[];
  };
  /** Throws a Refusal, which has changed nothing. */
  call(operation: WorkerOperation, input: unknown): Json | Promise<Json>;
  /** Learns what others have done meanwhile, such as hand it a claim. */
  refresh(): Promise<void>;
}

/** What the engine hands over to have one attempt run. */
export interface Assignment {
  step: ActionStep;
  /** All of the step's attempts. The last is this one, with its checkpoints if it is being continued. */
  attempts: readonly AttemptRecord[];
  slot: number;
  read(ref: OutputRef): Json | undefined;
  needs(): NeedReport[];
  /** The blob of the conversation that its session has come to, if any. */
  conversation(): string | undefined;
  colleagues: Colleagues;
  isOutOfBudget(): boolean;
  /** Where passing the budget is a failure, the error if it has been passed, or with `orReached` used up. */
  overrun(orReached?: boolean): string | undefined;
  /** What the tightest time limit of the groups around it leaves, and the error once that is up. */
  timeLeft(): { seconds: number; error: string } | undefined;
  /** Puts on record that the idle budget has stopped it. */
  noteIdle(): void;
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
  /** Where changes show that the attempt is not idle. Undefined stops the idle budget. */
  watchIn(directory: string | undefined): void;
  /** Stops it as its timeout would, with this message. */
  stop(message: string): void;
  /** The message to fail with, once time has run out. */
  timedOut(): string | undefined;
}

/** The files in an attempt's folder that are there for people to read. */
export const READABLE_FILES = [FILES.prompt, FILES.followUp, FILES.log];

export function attemptFolder(taskFolder: string, { step, attempt }: AttemptId): string {
  return join(taskFolder, "steps", stepSlug(step), String(attempt));
}
