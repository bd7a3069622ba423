import type { WorkflowExecutionDescription } from "@temporalio/client";
import { messageOf, quote, type Refusal } from "../../plan/refusal.js";
import { postNotice } from "../notice.js";
import type { Session } from "../session.js";
import { NoWorker } from "./link.js";
import { queues } from "./protocol.js";
import type { Server } from "./server.js";

/** How long something may wait for a worker before that is worth saying. */
const USUAL_WAIT_MS = 3000;
/** Its start, its first workflow task being scheduled, and a cancel. */
export const UNTOUCHED_EVENTS = 3;

/** No worker has ever looked at the run: nothing can have happened in it. */
export function isUntouched(run: WorkflowExecutionDescription | undefined): boolean {
  const { workflowExecutionInfo: info, pendingWorkflowTask: task } = run?.raw ?? {};
  if (!run || info?.firstRunId !== run.runId || !task || task.startedTime) return false;
  return run.historyLength <= UNTOUCHED_EVENTS && (task.attempt ?? 1) <= 1;
}

/** Says why a run makes no progress, once for each cause. */
export class Troubles {
  /** Why the workflow does not answer, if it does not. */
  silence: Refusal | undefined;
  #notice: string | undefined;
  #checkedAt = Date.now();

  constructor(
    private readonly session: Session,
    private readonly server: Server,
    private readonly warn: (message: string) => void,
  ) {
    postNotice(session.context.directory, undefined);
  }

  report(silence: Refusal): void {
    // The wording of one cause varies from call to call.
    if (this.silence?.hint !== silence.hint) this.silence = silence;
    this.#say(messageOf(this.silence));
  }

  clear(): void {
    this.silence = undefined;
    this.#say(undefined);
  }

  /** After a look that went well. */
  async lookFor(run: WorkflowExecutionDescription): Promise<void> {
    if (this.silence && !isUntouched(run)) this.clear();
    if (Date.now() - this.#checkedAt < USUAL_WAIT_MS) return;
    this.#checkedAt = Date.now();
    if (isUntouched(run)) return this.report(new NoWorker(this.server.access.address, run.workflowId));
    const failure = run.raw.pendingActivities?.find(
      ({ lastFailure }) => lastFailure?.applicationFailureInfo,
    )?.lastFailure;
    this.#say(failure ? `a worker keeps trying: ${failure.message}` : await this.#unserved());
  }

  async #unserved(): Promise<string | undefined> {
    const { state, submission } = this.session;
    const waiting = state.steps.flatMap(({ status, attempts }) => {
      const attempt = attempts.at(-1);
      return status === "running" &&
        attempt &&
        !attempt.worker &&
        Date.now() - attempt.started > USUAL_WAIT_MS
        ? [attempt.role]
        : [];
    });
    for (const role of new Set(waiting)) {
      if (await this.server.pollersOf(queues(submission.temporal!.project).steps(role), "activity")) continue;
      const [what, flag] =
        role === undefined ? ["steps", ""] : [`the role ${quote(role)}`, ` --roles ${role}`];
      return `no worker has asked for ${what} lately; unless all are busy, start one: horde worker --temporal ${this.server.access.address}${flag}`;
    }
    return undefined;
  }

  #say(notice: string | undefined): void {
    if (notice === this.#notice) return;
    this.#notice = notice;
    postNotice(this.session.context.directory, notice);
    if (notice) this.warn(notice);
  }
}
