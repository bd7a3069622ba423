import { setTimeout as sleep } from "node:timers/promises";
import { placeOf } from "../../../plan/action.js";
import type { AttemptRecord, AttemptReport } from "../../../plan/attempt.js";
import type { ActionStep } from "../../../plan/plan.js";
import { messageOf } from "../../../plan/refusal.js";
import type { Assignment } from "../../../steps/context.js";
import { salvage, stopLeftovers } from "../../../steps/salvage.js";
import { assignmentFor } from "../../assignment.js";
import { RemoteWorker } from "./calls.js";
import { type Dispatch, keyOf } from "./dispatch.js";

const SHARED_POLL_MS = 20;
/** The reason with which attempts are stopped when their worker is. */
export const LEAVING = new Error("the worker is stopping");

/** The report of an attempt that will not go on here, with its files. */
async function cutShort(
  { guest, checkpoint }: Dispatch,
  step: ActionStep,
  record: AttemptRecord,
  error?: string,
): Promise<AttemptReport> {
  const files = await guest.salvages.take(() =>
    salvage({ ...guest.context, planHash: record.plan_hash }, step, { ...record, ...checkpoint }),
  );
  return {
    state: "interrupted",
    ...files,
    error: guest.mask([error, files.error].filter(Boolean).join("\n")) || undefined,
  };
}

/** Gets ready to go on from an answer that was paid for. Returns false if there is none, or its files are gone. */
async function canContinue({ guest, checkpoint, logs }: Dispatch): Promise<boolean> {
  const { pool } = guest.context;
  if (checkpoint.answer === undefined) return false;
  if (checkpoint.directory !== undefined)
    return Boolean(checkpoint.captured || pool.reopen(checkpoint.directory));
  await guest.post.obtainLogs(`${logs.folder}/`);
  checkpoint.directory = (await pool.take(checkpoint.base!)).directory;
  return true;
}

/** Runs an attempt that this worker has claimed, and sends its outcome. Returns false if the worker was at fault. */
export async function perform(
  dispatch: Dispatch,
  slot: number,
  wasBegun: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const { guest, id, checkpoint } = dispatch;
  const { graph } = guest.task;
  const { branch, directory } = guest.context;
  const at = graph.position.get(id.step)!;
  const [step, record] = [graph.steps[at] as ActionStep, guest.recordOf(id)!];
  const { name } = guest.host.options;
  const cleanUps: (() => void)[] = [];
  const worker = new RemoteWorker(dispatch, at);
  const dismiss = guest.calls.admit(worker);
  branch.dispatches.set(keyOf(id), dispatch);
  try {
    if (wasBegun) await stopLeftovers(directory, id);
    if (!(await canContinue(dispatch)) && wasBegun) {
      await dispatch.end(await cutShort(dispatch, step, record, `its worker ${name} was restarted`));
      return true;
    }
    const own = { ...record, ...checkpoint };
    const assignment: Assignment = {
      ...assignmentFor(worker.desk, at, slot, worker, cleanUps),
      attempts: [...guest.state.steps[at]!.attempts.slice(0, id.attempt - 1), own],
      checkpoint: (news) => {
        Object.assign(own, news);
        dispatch.record(news);
        // From here on another worker can go on without asking the agent again.
        if (news.captured && own.answer) dispatch.flush().catch((error) => guest.host.complain(error));
      },
      noteIdle: () => dispatch.tell({ kind: "step.budget_exhausted", ...id }),
    };
    while (placeOf(step) === "shared" && guest.runner.sharedIsBehind)
      await sleep(SHARED_POLL_MS, undefined, { signal });
    const report = await guest.runner.run(assignment, signal);
    if (!dispatch.isDelivered) await dispatch.end(report);
    for (const cleanUp of cleanUps) cleanUp();
    return true;
  } catch (error) {
    if (dispatch.isDelivered) return true;
    const fault = signal.aborted ? undefined : guest.mask(`on its worker ${name}, ${messageOf(error)}`);
    const cause = signal.reason === LEAVING ? `its worker ${name} was stopped` : fault;
    if (cause && checkpoint.answer && checkpoint.captured) await dispatch.leave(fault);
    else await dispatch.end(await cutShort(dispatch, step, record, cause), fault);
    return signal.aborted;
  } finally {
    dismiss();
    branch.dispatches.delete(keyOf(id));
  }
}
