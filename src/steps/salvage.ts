import { rmSync } from "node:fs";
import { join } from "node:path";
import { placeOf } from "../plan/action.js";
import type { AttemptId, AttemptRecord } from "../plan/attempt.js";
import type { ActionStep } from "../plan/plan.js";
import { FILES, stopOrphans } from "../process/runner.js";
import { GitError } from "../workspace/git.js";
import { commitMessage } from "../workspace/message.js";
import { attemptFolder, type TaskContext } from "./context.js";
import type { Draft } from "./report.js";

/** Stops what an attempt left running when its owner went away. */
export async function stopLeftovers(taskFolder: string, id: AttemptId): Promise<void> {
  const folder = attemptFolder(taskFolder, id);
  await stopOrphans(folder);
  rmSync(join(folder, FILES.outputs), { recursive: true, force: true });
}

/** Commits the files of an attempt that will not go on. */
export async function salvage(
  task: TaskContext,
  step: ActionStep,
  { number, directory, base, captured }: AttemptRecord,
): Promise<Draft> {
  if (captured !== undefined) return captured === base ? {} : { commit: captured };
  const worktree = directory === undefined ? undefined : task.pool.reopen(directory);
  if (!worktree) return {};
  const isShared = placeOf(step) === "shared";
  try {
    const artifacts = (step.do.with.artifacts as string[] | undefined) ?? [];
    const { tree, changes } = await (isShared
      ? worktree.snapshotTracked(base!, artifacts)
      : worktree.snapshot(base!));
    if (changes.length === 0) return {};
    const id = { step: step.id, attempt: number };
    const saved = await task.repository.commit(tree, base!, commitMessage(task, [id]));
    await task.branch.keep(saved, [id]);
    return { commit: saved };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    task.pool.keep(worktree);
    return { error: `its files could not be committed, and are kept in ${directory}: ${error.stderr}` };
  }
}
