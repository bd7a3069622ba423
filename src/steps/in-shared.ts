import type { AttemptReport } from "../plan/attempt.js";
import { violationIn } from "../workspace/boundary.js";
import { commitMessage } from "../workspace/message.js";
import { type Idle, leftOutOf, type SharedWorkspace } from "../workspace/shared.js";
import type { Snapshot } from "../workspace/snapshots.js";
import { committable, storeArtifacts } from "./artifacts.js";
import { runChecks } from "./command.js";
import type { Attempt, TaskContext } from "./context.js";
import { UNCHANGED } from "./in-worktree.js";
import { afterLanding, type Draft, seal, withFailure } from "./report.js";
import { keepOwnRefs, setAside } from "./salvage.js";
import { notSetUp, setUp } from "./setup.js";
import { runProgram } from "./work.js";

/** A step whose command has ended in the shared workspace. Settling completes its report. */
export interface Member {
  attempt: Attempt;
  artifacts: readonly string[];
  /** Absent if the attempt was cut short. */
  report?: AttemptReport;
}

/** A command, its artifacts and its checks, in a directory that horde does not capture on its own. */
export async function runInPlace(
  attempt: Attempt,
  directory: string,
  beforeChecks?: () => Promise<string | undefined>,
): Promise<AttemptReport> {
  let draft: Draft = await runProgram(attempt, directory);
  if (draft.error === undefined) draft = { ...draft, ...(await storeArtifacts(attempt, directory)) };
  if (draft.error === undefined && attempt.action.checks) draft.error = await beforeChecks?.();
  if (draft.error === undefined) draft = { ...draft, ...(await runChecks(attempt, directory)) };
  attempt.task.signal.throwIfAborted();
  return seal(draft, attempt.task.blobs);
}

export async function runInShared(
  attempt: Attempt,
  workspace: SharedWorkspace<Member>,
): Promise<AttemptReport> {
  const member: Member = { attempt, artifacts: attempt.action.artifacts ?? [] };
  const place = await workspace.enter();
  try {
    const error = await workspace.prepare((worktree) => setUp(attempt, worktree));
    // Only now, or a resume would take the edits of a setup that was cut short for the step's.
    attempt.checkpoint(place);
    const setUpAgain = () => workspace.whileAlone((worktree) => setUp(attempt, worktree));
    member.report =
      error === undefined
        ? await runInPlace(attempt, place.directory, setUpAgain)
        : seal(notSetUp(error), attempt.task.blobs);
  } catch (error) {
    await workspace.leave(member).catch(() => {});
    throw error;
  }
  await workspace.leave(member);
  const { report } = member;
  const isIdle = report.state === "succeeded" && report.commit === undefined;
  return isIdle && attempt.action.must_change ? withFailure(report, UNCHANGED) : report;
}

/** Commits what the members edited, whether or not they succeeded, so that the branch holds what was tested. */
export async function settleShared(
  task: TaskContext,
  members: Member[],
  { worktree, base, edited, untracked }: Idle,
): Promise<void> {
  if (members.some(({ report }) => !report)) throw new Error("a step in the shared workspace was cut short");
  const update = (change: (report: AttemptReport, attempt: Attempt) => AttemptReport): void => {
    for (const member of members) member.report = change(member.report!, member.attempt);
  };
  const listed = members.flatMap((member) => member.artifacts);
  const artifacts = committable(listed, worktree.directory);
  update((report) => ({ ...report, left_out: leftOutOf(untracked, artifacts) }));
  const { attempt: last } = members.at(-1)!;
  // A worktree that is too broken for this fails below, with the cause.
  const note = await keepOwnRefs(task, worktree, last.id, base).catch(() => undefined);
  if (note) last.runner.log(note);
  if (!edited) return worktree.letGo(base);
  const ids = members.map(({ attempt }) => attempt.id);
  const message = commitMessage(task, ids);
  let snapshot: Snapshot;
  try {
    snapshot = await worktree.snapshots.ofTracked(base, message, artifacts);
  } catch (error) {
    const fault = setAside(task, worktree, error);
    update((report) => withFailure(report, fault));
    return;
  }
  worktree.letGo(base);
  const { commit } = snapshot;
  if (!commit) return;

  update((report) => ({ ...report, commit }));
  const protect = [
    ...task.settings.protect,
    ...members.flatMap(({ attempt }) => attempt.action.protect ?? []),
  ];
  const violation = snapshot.fault ?? violationIn(snapshot.changes, { scope: ["."], protect });
  if (violation !== undefined) {
    await task.branch.keep(commit, ids);
    update((report) => withFailure(report, violation));
    await worktree.checkOut(base);
    return;
  }
  const attempts = members.map(({ attempt, report }) => ({ ...attempt.id, report: report! }));
  const landed = await task.branch.land({ commit, base, message, attempts });
  update((report) => afterLanding(report, landed));
  if ("conflicts" in landed) await worktree.checkOut(base);
}
