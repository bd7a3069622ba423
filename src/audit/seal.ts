import type { Store } from "../store/store.js";
import type { StoredTask } from "../store/stored-task.js";
import { GitError } from "../workspace/git.js";
import { patchesOf } from "../workspace/patch.js";
import type { Repository } from "../workspace/repository.js";
import { writersOfAddedLines } from "./lines.js";
import { digestsOf, type RecordedAttempt, type TaskRecord } from "./record.js";

async function branchOf(
  { git }: Repository,
  base: string,
  head: string,
): Promise<Pick<TaskRecord, "commits" | "diff" | "sides" | "lines">> {
  if (base === head) return { commits: [], lines: [] };
  const listing = await git.text([
    "rev-list",
    "--reverse",
    "--topo-order",
    "--parents",
    `${base}..${head}`,
    "--",
  ]);
  const families = listing.split("\n").map((line) => line.split(" "));
  const commits = families.map(([commit]) => commit!);
  const patches = await patchesOf(git, [
    ...commits.map((commit) => ({ commit })),
    { commit: head, from: base },
  ]);
  const whole = patches.pop()!;
  // A merge by a person brings in commits that do not follow one another, and lines cannot be traced through those.
  const isLinear = families.every((family) => family.length === 2);
  return {
    commits: commits.map((commit, at) => ({ commit, diff: patches[at]!.digest, sides: patches[at]!.sides })),
    diff: whole.files.size > 0 ? whole.digest : undefined,
    sides: whole.sides,
    lines: isLinear ? writersOfAddedLines(patches, whole) : [],
  };
}

/** Works out a task's record from its journal and its commits. */
export async function recordOf(
  { row, submission, graph, state }: StoredTask,
  repository: Repository,
): Promise<TaskRecord> {
  const branch = await branchOf(repository, row.base, state.head);
  const landed = new Set(branch.commits.map(({ commit }) => commit));
  const attempts = graph.steps.flatMap(({ id: step }, at) =>
    state.steps[at]!.attempts.map(
      (attempt): RecordedAttempt => ({
        step,
        attempt: attempt.number,
        state: attempt.state,
        plan_hash: attempt.plan_hash,
        role: attempt.role,
        model: attempt.model,
        cli_version: attempt.cli_version,
        approver: attempt.approver,
        checks: attempt.checks,
        origin: attempt.origin,
        commit: landed.has(attempt.commit ?? "") ? attempt.commit : undefined,
      }),
    ),
  );
  return {
    format: 1,
    task: row.id,
    template: row.template,
    // A path outside the repository means nothing to others, and may name the user.
    source: submission.source.startsWith("/") ? row.template : submission.source,
    status: state.status,
    plan_hash: state.planHash,
    settings_hash: row.settings_hash,
    unlocked: submission.unlocked,
    rerun_of: submission.rerun?.of,
    started: row.created,
    finished: state.latestAt,
    base: row.base,
    head: state.head,
    attempts,
    ...branch,
  };
}

/** Stores the record of a task that has stopped, so that it outlives the task's commits. The caller owns the task. */
export async function seal(store: Store, task: StoredTask, repository: Repository): Promise<void> {
  try {
    const record = await recordOf(task, repository);
    store.records.put(task.row, JSON.stringify(record), digestsOf(record));
  } catch (error) {
    // The task's result stands without it. An audit works the record out again, and reports the fault then.
    if (!(error instanceof GitError)) throw error;
  }
}
