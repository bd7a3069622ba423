import { existsSync } from "node:fs";
import type { AttemptReport } from "../plan/attempt.js";
import { asText } from "../plan/expr.js";
import { failure } from "../plan/refusal.js";
import { type Boundary, judgeOf, violationIn } from "../workspace/boundary.js";
import { commitMessage } from "../workspace/message.js";
import type { Change } from "../workspace/repository.js";
import type { Snapshot } from "../workspace/snapshots.js";
import type { Worktree } from "../workspace/worktree.js";
import { runAgent } from "./agent.js";
import { storeArtifacts } from "./artifacts.js";
import { runChecks } from "./command.js";
import type { Attempt } from "./context.js";
import type { Briefing } from "./prompt.js";
import { afterLanding, type Draft, seal, withFailure } from "./report.js";
import { conflictedIn, keepOwnRefs, setAside } from "./salvage.js";
import { notSetUp, setUp } from "./setup.js";
import { runProgram, watched } from "./work.js";

export const UNCHANGED = "the step changed no file, and it has must_change = true";

interface Prepared {
  worktree: Worktree;
  base: string;
  carried?: Briefing["carried"];
  /** The setup's. */
  error?: string;
}

async function prepare(attempt: Attempt, boundary: Boundary): Promise<Prepared> {
  const { pool, branch } = attempt.task;
  const current = attempt.attempts.at(-1)!;
  if (current.answer !== undefined) {
    const worktree = await pool.reopenOrRemake(current.directory!, current.base!);
    // Its checks had begun, and may have written files.
    if (current.captured) await worktree.restore(current.captured);
    return { worktree, base: current.base! };
  }
  const base = branch.head;
  const worktree = await pool.take(base);
  // Before earlier work is put back: if that is what breaks the setup, the agent must get to mend it.
  const error = await setUp(attempt, worktree);
  if (error !== undefined) return { worktree, base, error };
  // The last one whose files are known. If it undid all earlier work, there is nothing to carry.
  const last = attempt.attempts.findLast((earlier) => earlier.commit ?? earlier.captured);
  let carried: Prepared["carried"];
  if (last?.commit && !last.strayed && attempt.step.do.kind === "agent") {
    const judge = judgeOf(boundary);
    const work = {
      base: last.base!,
      commit: last.commit,
      keep: (change: Change) => judge(change) === undefined,
    };
    carried = { commit: work.commit, dropped: await worktree.carry(work, base) };
    await setUp(attempt, worktree);
  }
  attempt.checkpoint({ directory: worktree.directory, base });
  return { worktree, base, carried };
}

/** Asking again is no repair: work that an attempt rejected cannot pass unchanged. */
async function repeatsRejectedWork(
  { attempts, task }: Attempt,
  changes: Change[],
  boundary: Boundary,
): Promise<boolean> {
  const rejections = attempts.filter((earlier) => earlier.rejected);
  if (boundary.scope.length === 0 || rejections.length === 0) return false;
  if (changes.length === 0) return true;
  const judge = judgeOf(boundary);
  const print = (list: Change[]): string =>
    list
      .filter((change) => !judge(change))
      .map(({ bytes, mode, object }) => mode + object + bytes)
      .join("\0");
  for (const { base, commit } of rejections)
    if (commit && print(await task.repository.changes(base!, commit)) === print(changes)) return true;
  return false;
}

async function faultIn(
  attempt: Attempt,
  draft: Draft,
  { changes, fault }: Snapshot,
  boundary: Boundary,
): Promise<string | undefined> {
  const violation = fault ?? violationIn(changes, boundary);
  if (violation !== undefined || draft.error !== undefined) return violation;
  if (attempt.action.must_change && changes.length === 0) return UNCHANGED;
  if (!(await repeatsRejectedWork(attempt, changes, boundary))) return undefined;
  return "an earlier attempt rejected this work, and this one accepted it without changing a file; repair what was found, or start a new task";
}

/** An agent, or a command with a scope: work, capture, judge, and only then merge. */
export async function runInWorktree(attempt: Attempt): Promise<AttemptReport> {
  const { task, step, action, id } = attempt;
  const boundary = {
    // Claims and transfers change it while the step runs.
    get scope() {
      return attempt.colleagues.held();
    },
    protect: [...task.settings.protect, ...(action.protect ?? [])],
  };
  const { worktree, base, carried, error } = await prepare(attempt, boundary);
  if (error !== undefined) {
    attempt.afterEnd(() => task.pool.giveBack(worktree, base));
    return seal(notSetUp(error), task.blobs);
  }
  const { directory } = worktree;
  const isAgent = step.do.kind === "agent";
  let draft = isAgent
    ? await watched(attempt, directory, () => runAgent(attempt, directory, boundary, carried))
    : await runProgram(attempt, directory);
  await attempt.colleagues.refresh();
  task.signal.throwIfAborted();

  const message = commitMessage(task, [id], isAgent ? asText(draft.result?.result ?? "") : "");
  let snapshot: Snapshot;
  try {
    snapshot = await worktree.snapshots.ofAll(base, message, conflictedIn(attempt.attempts));
    const note = await keepOwnRefs(task, worktree, id, base);
    if (note) attempt.runner.log(note);
  } catch (error) {
    return seal(withFailure(draft, setAside(task, worktree, error)), task.blobs);
  }
  const { commit } = snapshot;
  const fault = draft.paused ? undefined : await faultIn(attempt, draft, snapshot, boundary);
  if (fault !== undefined) draft = withFailure(draft, fault);
  if (draft.error === undefined) draft = { ...draft, ...(await storeArtifacts(attempt, directory)) };
  if (draft.error === undefined && action.checks) {
    if (commit) await task.branch.keep(commit, [id]);
    attempt.checkpoint({ captured: commit ?? base });
    const error = await setUp(attempt, worktree);
    draft = { ...draft, ...(error === undefined ? await runChecks(attempt, directory) : { error }) };
    task.signal.throwIfAborted();
    // That says nothing of the work, which a resume can check again without having it done again.
    if (draft.error !== undefined && !existsSync(directory))
      throw failure(`${directory} was deleted while the checks of ${step.id} ran in it`, "resume the task");
  }

  let report = seal({ ...draft, commit, ...snapshot.doubts, captured: commit ?? base }, task.blobs);
  if (commit && report.state !== "succeeded") await task.branch.keep(commit, [id]);
  else if (commit)
    report = afterLanding(
      report,
      await task.branch.land({ commit, base, message, attempts: [{ ...id, report }] }),
    );
  attempt.afterEnd(() => task.pool.giveBack(worktree, base));
  return report;
}
