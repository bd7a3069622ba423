import type { AttemptReport } from "../plan/attempt.js";
import { asText } from "../plan/expr.js";
import { someOf } from "../plan/refusal.js";
import { commitMessage } from "../workspace/message.js";
import type { Assignment, TaskContext } from "./context.js";
import { afterLanding } from "./report.js";

/** Puts the changes of another task's commit on this task's branch. Returns the finished report, or why they do not fit. */
export async function landEarlierWork(
  task: TaskContext,
  assignment: Assignment,
  earlier: string | undefined,
  report: AttemptReport,
): Promise<AttemptReport | string> {
  const { repository, branch } = task;
  const { step } = assignment;
  const base = branch.head;
  if (earlier === undefined) return { ...report, base };
  const unfit = (paths: string[]): string =>
    `its earlier work conflicts with the branch in ${someOf(paths, 3)}`;
  // Given the earlier commit's parent, the head's files merge with just that commit's changes.
  const merge = await repository.merge(
    await repository.commit(await repository.treeOf(base), `${earlier}^`, "stand-in\n"),
    earlier,
  );
  if ("conflicts" in merge) return unfit(merge.conflicts);
  if (merge.tree === (await repository.treeOf(base))) return { ...report, base };

  const id = { step: step.id, attempt: assignment.attempts.length };
  const account = step.do.kind === "agent" ? asText(report.result?.result ?? "") : "";
  const message = commitMessage({ ...task, planHash: report.plan_hash! }, [id], account);
  const commit = await repository.commit(merge.tree, base, message);
  const committed = { ...report, commit };
  assignment.checkpoint({ base });
  const landed = await branch.land({ commit, base, message, attempts: [{ ...id, report: committed }] });
  return "conflicts" in landed ? unfit(landed.conflicts) : afterLanding(committed, landed);
}
