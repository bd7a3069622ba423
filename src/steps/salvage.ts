import { existsSync } from "node:fs";
import { placeOf } from "../plan/action.js";
import type { AttemptId, AttemptRecord } from "../plan/attempt.js";
import type { ActionStep } from "../plan/plan.js";
import { someOf } from "../plan/refusal.js";
import { discardOutputFile } from "../process/files.js";
import { stopOrphans } from "../process/supervise.js";
import { GitError } from "../workspace/git.js";
import { commitMessage } from "../workspace/message.js";
import type { Ref } from "../workspace/private-git.js";
import { withoutPruned } from "../workspace/pruned.js";
import type { Worktree } from "../workspace/worktree.js";
import { committable } from "./artifacts.js";
import { attemptFolder, type TaskContext } from "./context.js";
import { tearDownLeftovers } from "./environment/teardown.js";
import type { Draft } from "./report.js";

/** Stops what an attempt left running when its owner went away. Returns a warning if some of it remains. */
export async function stopLeftovers(taskFolder: string, id: AttemptId): Promise<string | undefined> {
  const folder = attemptFolder(taskFolder, id);
  await stopOrphans(folder);
  discardOutputFile(folder);
  return tearDownLeftovers(folder);
}

/** Takes a worktree that git could not capture out of the pool, and returns the attempt's error. */
export function setAside({ pool }: TaskContext, worktree: Worktree, cause: unknown): string {
  if (!existsSync(worktree.directory))
    return "its whole working directory was removed; remove only files inside it";
  if (!(cause instanceof GitError)) throw cause;
  pool.keep(worktree);
  return `its files could not be committed, and are kept in ${worktree.directory}: ${cause.stderr}`;
}

export const conflictedIn = (attempts: readonly AttemptRecord[]): string[] =>
  attempts.flatMap(({ conflicted }) => conflicted ?? []);

/** Returns what to say in the attempt's log, if it has made any. */
export async function keepOwnRefs(
  { pool, branch, repository }: TaskContext,
  worktree: Worktree,
  id: AttemptId,
  base: string,
): Promise<string | undefined> {
  const own = await worktree.privateGit.ownRefs(await pool.likeness());
  const refs = await withoutPruned(
    repository,
    own.filter(({ object }) => object !== base),
  );
  const copies = worktree.additions.copiedPaths;
  const [kept, dropped]: [Ref[], Ref[]] = [[], []];
  for (const ref of refs) {
    const search = ["rev-list", "-1", "--full-history", ref.object, "--not", base, "--", ...copies];
    (copies.length > 0 && (await worktree.git.text(search)) ? dropped : kept).push(ref);
  }
  const made = (some: Ref[]): string =>
    `[horde] it made ${someOf(some.map(({ name }) => name))} in its own worktree`;
  const notes = [
    kept.length > 0 && `${made(kept)}; that is kept under ${await branch.keepRefs(kept, id)}`,
    dropped.length > 0 && `${made(dropped)}; that is not kept, since it holds a file of workspace.copy`,
  ];
  return notes.filter(Boolean).join("\n") || undefined;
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
    const id = { step: step.id, attempt: number };
    const message = commitMessage(task, [id]);
    const { commit, doubts } = await (isShared
      ? worktree.snapshots.ofTracked(base!, message, committable(artifacts, worktree.directory))
      : worktree.snapshots.ofAll(base!, message, []));
    if (commit) await task.branch.keep(commit, [id]);
    await keepOwnRefs(task, worktree, id, base!);
    worktree.letGo(base!);
    return { commit, ...doubts };
  } catch (error) {
    return { error: setAside(task, worktree, error) };
  }
}
