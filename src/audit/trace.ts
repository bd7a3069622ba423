import { failure, someOf } from "../plan/refusal.js";
import { type Patch, patchesOf } from "../workspace/patch.js";
import type { Repository } from "../workspace/repository.js";
import type { Archive } from "./archive.js";
import type { Blamed } from "./blame.js";
import { type Claims, claimsIn } from "./claims.js";
import { writerOf } from "./lines.js";
import { planHashesOf, type RecordedAttempt, type TaskRecord } from "./record.js";

/** What a commit turned out to be. */
export interface Trace {
  record: TaskRecord;
  commit: string;
  /** `step`: one commit of the task's branch. `squash`: all of them as one. */
  match?: "step" | "squash";
  /** The attempts that made the commit, or the line. */
  attempts: RecordedAttempt[];
  /** Why it is not verified. */
  fault?: string;
}

export const FETCH_HINT = "if a colleague ran it, have them run `horde publish`, then audit with --fetch";

const attemptsOf = (record: TaskRecord, commit: string | undefined): RecordedAttempt[] =>
  record.attempts.filter((attempt) => commit !== undefined && attempt.commit === commit);

function contradiction(claims: Claims, record: TaskRecord, attempts: RecordedAttempt[]): string | undefined {
  // With several tasks named, there is no telling which of the other trailers speak of this one.
  if (claims.tasks.length > 1) return undefined;
  const plans = attempts.length > 0 ? attempts.map(({ plan_hash }) => plan_hash) : planHashesOf(record);
  const plan = claims.plans.find((hash) => !plans.includes(hash));
  if (plan !== undefined)
    return `its trailers name the plan ${plan}, but the work was done under ${plans[0]}`;
  const made = new Set(attempts.map(({ step, attempt }) => `${attempt} ${step}`));
  const stranger = claims.attempts.find(({ step, attempt }) => !made.has(`${attempt} ${step}`));
  return (
    stranger &&
    `its trailers name attempt ${stranger.attempt} of step "${stranger.step}", which did not make this diff`
  );
}

/** Equal changes to equal files must give equal files. If they do not, a line went to another place. */
function isRecorded(patch: Patch, { diff, sides }: Pick<TaskRecord, "diff" | "sides">): boolean {
  return diff === patch.digest && (sides?.before !== patch.sides.before || sides.after === patch.sides.after);
}

/** Git shows the oldest commit of a shallow clone as having written every line. */
async function requireHistory(repository: Repository, commit: string): Promise<void> {
  if (await repository.find(`${commit}^`)) return;
  if (!/^tree \w+\nparent /.test(await repository.git.text(["cat-file", "commit", commit]))) return;
  throw failure(
    `this clone is shallow: its history ends at ${commit}, so what that commit changed is unknown`,
    "run `git fetch --unshallow`, or check out with the full history",
  );
}

function compare(record: TaskRecord, commit: string, patch: Patch, claims: Claims): Trace {
  const candidates = record.commits
    .filter((each) => isRecorded(patch, each))
    .map((each) => attemptsOf(record, each.commit))
    .filter((attempts) => attempts.length > 0);
  const agreeing = candidates.filter((attempts) => contradiction(claims, record, attempts) === undefined);
  const own =
    agreeing.find(([attempt]) => attempt!.commit === commit) ??
    (agreeing.length === 1 ? agreeing[0] : undefined);
  if (own) return { record, commit, match: "step", attempts: own };
  if (isRecorded(patch, record)) {
    const attempts = record.attempts.filter((attempt) => attempt.commit !== undefined);
    const fault =
      attempts.length === 0 ? "the task's steps committed nothing" : contradiction(claims, record, attempts);
    return fault ? { record, commit, attempts: [], fault } : { record, commit, match: "squash", attempts };
  }
  let fault = "its diff is not one that the task recorded: it was edited, or its trailers were copied";
  if (agreeing.length > 1)
    fault = `several steps made this same diff (${someOf(agreeing.map(([attempt]) => attempt!.step))}), and no trailer says which`;
  else if (candidates.length > 0) fault = contradiction(claims, record, candidates[0]!)!;
  else if (record.commits.some((each) => isRecorded(patch, each)))
    fault = "a person added it to the task's branch; no step made it";
  return { record, commit, attempts: [], fault };
}

/** Among tasks with the same diff, one whose branch holds this very commit made it. Otherwise nothing tells them apart. */
function onlyOne(traces: Trace[], commit: string): Trace {
  const verified = traces.filter(({ fault }) => fault === undefined);
  if (verified.length <= 1) return verified[0] ?? traces[0]!;
  const holders = verified.filter(({ record }) => record.commits.some((each) => each.commit === commit));
  if (holders.length === 1) return holders[0]!;
  const tasks = someOf(
    verified.map(({ record }) => record.task),
    5,
  );
  throw failure(
    `several tasks made exactly the diff of ${commit}, and nothing in it says which was merged: ${tasks}`,
    "check it against one of them with --task",
  );
}

function narrowToLine(trace: Trace, patch: Patch, { path, line }: Blamed): Trace {
  if (trace.match !== "squash") return trace;
  const attempts = attemptsOf(trace.record, writerOf(trace.record, patch, path, line));
  if (attempts.length > 0) return { ...trace, attempts };
  return {
    ...trace,
    attempts,
    fault: "the commit is the task's whole work, but this line cannot be traced to one of its steps",
  };
}

/** Finds the task behind a commit by its trailers, else by its diff, and checks the one against the other. `task` overrides the search. */
export async function traceCommit(
  archive: Archive,
  commit: string,
  { line, task }: { line?: Blamed; task?: string } = {},
): Promise<Trace> {
  const repository = archive.repository!;
  const [message, patches] = await Promise.all([
    repository.messageOf(commit),
    patchesOf(repository.git, [{ commit }]),
    requireHistory(repository, commit),
  ]);
  const patch = patches[0]!;
  const claims = claimsIn(message);
  const ids = task
    ? [task]
    : claims.tasks.length > 0
      ? claims.tasks
      : await archive.tasksWithDiff(patch.digest);
  const records = (await Promise.all(ids.map((id) => archive.record(id)))).filter(
    (record) => record !== undefined,
  );
  if (records.length === 0) {
    const what =
      ids.length > 0
        ? `names the task ${someOf(ids, 3)}, of which there is no record here`
        : "has no horde trailers, and no known task made its diff";
    throw failure(`commit ${commit} ${what}`, FETCH_HINT);
  }
  const trace = onlyOne(
    records.map((record) => compare(record, commit, patch, claims)),
    commit,
  );
  const namesOthers = task !== undefined && claims.tasks.length > 0 && !claims.tasks.includes(task);
  if (namesOthers)
    return {
      record: trace.record,
      commit,
      attempts: [],
      fault: `its trailers name the task ${claims.tasks[0]}`,
    };
  return line ? narrowToLine(trace, patch, line) : trace;
}

/** Checks what this clone has of a task's branch against its record. */
export async function faultInBranch(
  archive: Archive,
  record: TaskRecord,
  branch: string,
): Promise<string | undefined> {
  const { repository } = archive;
  if (!repository || !record.base) return undefined;
  const [tip, head] = await Promise.all([
    repository.find(`refs/heads/${branch}`),
    repository.find(record.head),
  ]);
  if (head !== undefined && record.diff !== undefined && (await repository.find(record.base))) {
    const [whole] = await patchesOf(repository.git, [{ commit: head, from: record.base }]);
    if (whole!.digest !== record.diff)
      return `the diff from its base to ${record.head} is not the recorded one`;
  }
  if (tip === undefined || tip === record.head || record.status === "running") return undefined;
  const { fault } = await traceCommit(archive, tip, { task: record.task });
  return fault && `the branch ${branch} has moved to ${tip}, and ${fault}`;
}
