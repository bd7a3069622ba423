import type { AttemptRecord, Landing } from "../plan/attempt.js";
import type { ActionStep } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import type { Fact } from "../scheduler/events.js";
import { hasUndosLeft } from "../scheduler/rollback.js";
import { slotsOf } from "../settings/executor.js";
import { afterLanding } from "../steps/report.js";
import { salvage, stopLeftovers } from "../steps/salvage.js";
import type { Landed } from "../workspace/branch.js";
import { stopOrphanedGit } from "../workspace/orphans.js";
import { START_NOTHING } from "./ledger.js";
import { resumptionOf } from "./resumption.js";
import type { Session } from "./session.js";

/** A task that keeps bringing its process down must not do so for ever. */
const MOST_RECOVERIES = 3;
const SHARED_LOST =
  "the shared workspace was deleted, and with it the uncommitted files of earlier steps; if later steps need those, use `horde rerun`";

function openAttempts({ schedule, state }: Session): { step: ActionStep; record: AttemptRecord }[] {
  return schedule.running.map((at) => ({
    step: schedule.graph.steps[at] as ActionStep,
    record: state.steps[at]!.attempts.at(-1)!,
  }));
}

/** The journal announced this commit. It is on the branch already, or it goes there now. */
async function finishLanding(session: Session, { work, commit, attempts }: Landing): Promise<void> {
  const { repository, branch } = session.context;
  const { base } = openAttempts(session).find(({ step }) =>
    attempts.some((attempt) => attempt.step === step.id),
  )!.record;
  let landed: Landed = { commit, head: commit };
  if (await repository.isAncestor(commit, branch.head)) {
    await branch.keep(commit, attempts);
    if (!(await repository.isAncestor(commit, session.state.head)))
      session.note({ kind: "integration.succeeded", commit });
  } else landed = await branch.land({ commit: work, base: base!, attempts });
  const ends = attempts.map(
    ({ report, ...id }): Fact => ({ kind: "step.finished", ...id, ...afterLanding(report, landed) }),
  );
  session.decide(ends, START_NOTHING);
}

/** An agent that has answered has been paid for. Its attempt stays open, and goes on from there. */
function canContinue({ context }: Session, record: AttemptRecord): boolean {
  return (
    record.answer !== undefined &&
    Boolean(context.folder || record.captured || context.pool.reopen(record.directory!))
  );
}

/** Before their files are looked for: a worktree that git does not know would be taken for empty, and replaced. */
async function registerForgotten(session: Session): Promise<void> {
  const { pool, folder } = session.context;
  for (const { directory, base, captured } of folder
    ? []
    : openAttempts(session).map(({ record }) => record)) {
    if (directory === undefined || captured !== undefined) continue;
    pool.relink(directory);
    if (!pool.isForgotten(directory)) continue;
    await session.readCopies();
    await pool.register(directory, base!);
  }
}

/** Ends the attempts that nothing is running any more, and keeps their files. */
async function closeAttempts(session: Session, state: "interrupted" | "cancelled"): Promise<Fact[]> {
  const ends: Fact[] = [];
  for (const { step, record } of openAttempts(session)) {
    const isLanding = session.state.landings.some(({ attempts }) =>
      attempts.some((attempt) => attempt.step === step.id),
    );
    if (state === "interrupted" && (isLanding || canContinue(session, record))) continue;
    ends.push({
      kind: "step.finished",
      step: step.id,
      attempt: record.number,
      state,
      ...(await salvage({ ...session.context, planHash: record.plan_hash }, step, record)),
    });
  }
  return ends;
}

function releaseWorktrees(session: Session): void {
  const { status } = session.state;
  const busy = openAttempts(session).flatMap(({ record }) => record.directory ?? []);
  const isDone =
    status === "succeeded" ||
    (status === "cancelled" && !hasUndosLeft(session.schedule.graph, session.state));
  session.context.pool.release({ shared: isDone, busy });
}

/** Takes over from an owner that may have been killed at any point. Warns of what could not be stopped. */
async function takeOver(session: Session): Promise<string[]> {
  const { context } = session;
  session.noteDeath();
  const leftovers = openAttempts(session).map(({ step, record }) =>
    stopLeftovers(context.directory, { step: step.id, attempt: record.number }),
  );
  const [, ...warnings] = await Promise.all([stopOrphanedGit(context.task), ...leftovers]);
  await registerForgotten(session);
  return warnings.filter((warning) => warning !== undefined);
}

async function finishLandings(session: Session): Promise<void> {
  await session.context.branch.open();
  for (const landing of session.state.landings) await finishLanding(session, landing);
}

/** Gets a task that has run before ready to go on. Returns warnings. */
export async function reopen(
  session: Session,
  { retryFailures, automatic }: { retryFailures: boolean; automatic?: true },
): Promise<string[]> {
  const { branch } = session.context;
  const warnings = await takeOver(session);
  if (automatic && session.state.recoveries >= MOST_RECOVERIES) {
    const reason = `resume limit exceeded: it has stopped again after ${MOST_RECOVERIES} automatic resumes; find the cause, then resume it yourself`;
    await windUp(session, { kind: "task.finished", status: "failed", reason });
    return warnings;
  }
  if (!session.context.folder) {
    await branch.refuseIfCheckedOut();
    await finishLandings(session);
    if (session.context.pool.hasLostShared) warnings.push(SHARED_LOST);
  }
  session.decide(await closeAttempts(session, "interrupted"), START_NOTHING);
  releaseWorktrees(session);
  const { staysCancelled, ...steps } = resumptionOf(session.schedule.graph, session.state, retryFailures);
  session.note({ kind: "task.resumed", ...steps, head: branch.head, automatic });
  if (staysCancelled) session.note({ kind: "task.rolling_back" });
  return warnings;
}

/** Records how an owner's work on the task ended. Nothing of the task may be running. */
export async function windUp(
  session: Session,
  ending: Extract<Fact, { kind: "task.interrupted" | "task.cancelled" | "task.finished" }> | undefined,
): Promise<void> {
  if (ending) {
    await registerForgotten(session);
    const ends = await closeAttempts(
      session,
      ending.kind === "task.interrupted" ? "interrupted" : "cancelled",
    );
    session.decide([...ends, ending], START_NOTHING);
  }
  releaseWorktrees(session);
  await session.context.pool.trim(slotsOf(session.context.settings));
}

/** Cancels a task that has no owner but the caller. Returns warnings. */
export async function cancelOwnerless(session: Session): Promise<string[]> {
  const warnings = await takeOver(session);
  try {
    if (session.state.landings.length > 0) await finishLandings(session);
  } catch (error) {
    // A branch that may not move is no reason to refuse a cancel. The work is kept under its attempt.
    if (!(error instanceof Refusal)) throw error;
  }
  await windUp(session, { kind: "task.cancelled" });
  return warnings;
}
