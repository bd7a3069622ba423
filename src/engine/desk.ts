import { isAction, type Plan } from "../plan/plan.js";
import type { Settings } from "../settings/schema.js";
import type { TaskContext } from "../steps/context.js";
import type { Store } from "../store/store.js";
import { folderOf, type StoredTask } from "../store/stored-task.js";
import type { Branch } from "../workspace/branch.js";
import { findCopies, secretsIn } from "../workspace/copies.js";
import { gitMarker } from "../workspace/orphans.js";
import { Pool } from "../workspace/pool.js";
import type { Repository } from "../workspace/repository.js";
import { poolNameOf } from "../workspace/shrink.js";
import type { Reviser } from "./coordination/revisions.js";
import type { Ledger } from "./ledger.js";

/** A task with the files of the machine that works on it. */
export interface Desk extends Pick<Ledger, "schedule" | "state" | "note" | "adopt"> {
  context: TaskContext;
  reviser: Reviser;
}

export interface DeskOptions {
  store: Store;
  task: StoredTask;
  repository: Repository;
  hostEnv: NodeJS.ProcessEnv;
  bin: string;
  publishRecord(): Promise<void>;
  startWorkflow: TaskContext["startWorkflow"];
  reviserFor(settings: Settings): Reviser;
}

export function contextOf<B extends Branch>(
  { store, task, hostEnv, ...options }: DeskOptions,
  settings: Settings,
  signal: AbortSignal,
  branchIn: (repository: Repository, poolFolder: string) => B,
): TaskContext & { branch: B } {
  const { row, state } = task;
  const repository = options.repository.with(gitMarker(row.id));
  const poolName = poolNameOf(repository.commonDirectory);
  const directory = store.poolFolder(poolName);
  return {
    task: row.id,
    planHash: state.planHash,
    bin: options.bin,
    dataDir: store.directory,
    publishRecord: options.publishRecord,
    objective: row.objective,
    base: row.base,
    settings,
    hostEnv,
    directory: store.taskFolder(row.id),
    folder: folderOf(store, task),
    origin: task.submission.origin ?? row.repo,
    once: (...call) => store.effects.once(...call),
    startWorkflow: options.startWorkflow,
    blobs: store.blobs,
    repository,
    signal,
    copiedSecrets: [],
    pool: new Pool(
      repository,
      {
        directory,
        leases: store.leases(poolName, row.id),
        exclusively: (work) => store.exclusively(poolName, work),
      },
      settings.workspace?.keep,
    ),
    branch: branchIn(repository, directory),
  };
}

/** Reads the files that the task's worktrees get. Returns warnings. */
export async function readCopies(context: TaskContext, { inputs, steps }: Plan): Promise<string[]> {
  const { repository, settings, pool, folder } = context;
  const { copies = [], warnings = [] } = folder
    ? {}
    : await findCopies(repository, settings.workspace?.copy ?? []);
  pool.copies = copies;
  if (copies.length === 0) return warnings;
  // NODE_ENV=development must not blank that word out of what the agents are asked.
  const asked = JSON.stringify([
    inputs,
    steps.filter(isAction).map(({ do: { with: values } }) => [values.instructions, values.acceptance]),
  ]);
  context.copiedSecrets = secretsIn(copies).filter((value) => !asked.includes(value));
  return warnings;
}
