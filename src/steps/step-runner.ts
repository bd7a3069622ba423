import { join } from "node:path";
import { type Action, placeOf } from "../plan/action.js";
import type { AttemptReport } from "../plan/attempt.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { FREE } from "../plan/usage.js";
import { WORKER_TOKEN } from "../plan/worker-operations.js";
import { childEnv, type Env } from "../process/environment.js";
import { discardOutputFile } from "../process/files.js";
import type { Masker } from "../process/masking.js";
import { Pipes } from "../process/pipes.js";
import { Runner } from "../process/runner.js";
import type { Settings } from "../settings/schema.js";
import { refuseIfFull } from "../workspace/room.js";
import { SharedWorkspace } from "../workspace/shared.js";
import type { Carried } from "../workspace/worktree.js";
import { Clock, type Limits } from "./clock.js";
import { type Assignment, type Attempt, attemptFolder, type TaskContext } from "./context.js";
import { actionOf, hasTemplates, templateOperators } from "./fill-in.js";
import { type Member, runInPlace, runInShared, settleShared } from "./in-shared.js";
import { runInWorktree } from "./in-worktree.js";
import { declaredOutputs } from "./output-types.js";
import { type Draft, seal } from "./report.js";
import { maskerFor } from "./secrets.js";
import { watched } from "./work.js";

async function draftOf(attempt: Attempt): Promise<Draft> {
  const { step, task } = attempt;
  if (step.do.kind === "delivery") return (await import("./delivery/delivery.js")).runDelivery(attempt);
  return watched(attempt, task.folder!, async () =>
    step.do.kind === "tool"
      ? (await import("./tools/tool.js")).runTool(attempt, task.folder!)
      : (await import("./plain/plain.js")).runPlainAgent(attempt, task.folder!),
  );
}

/** For the kinds of step whose files horde does not capture. */
async function runApart(attempt: Attempt): Promise<AttemptReport> {
  const draft = await draftOf(attempt);
  // A tool that has had its effect must be on record, or it would be neither undone nor spared a second call.
  if (attempt.step.do.kind !== "tool" || draft.error !== undefined || attempt.action.expect)
    attempt.task.signal.throwIfAborted();
  return seal(draft, attempt.task.blobs);
}

/** The step's own limit, or what a group around it leaves if that is less. */
function timeoutOf(assignment: Assignment, { settings, folder }: TaskContext): Limits["timeout"] {
  const seconds = assignment.step.timeout ?? settings.timeout_seconds;
  const error = `timed out after ${seconds} s; raise ${folder ? "its timeout" : "timeout_seconds"} if it needs longer`;
  const left = assignment.timeLeft();
  return seconds > 0 && seconds <= (left?.seconds ?? Infinity) ? { seconds, error } : left;
}

/** The step's own, else its role's, else the settings'. */
function idleSecondsOf(action: Action, role: string | undefined, settings: Settings): number | undefined {
  if (action.step_budget_exempt) return undefined;
  return (
    action.step_budget_seconds ??
    settings.executors[role ?? ""]?.step_budget_seconds ??
    settings.step_budget_seconds
  );
}

/** Runs a task's attempts, each in the place that its kind calls for. */
export class StepRunner {
  readonly #env: Env;
  readonly #masker: Masker;
  readonly #pipes: Pipes;
  readonly #shared: SharedWorkspace<Member>;

  constructor(
    private readonly task: TaskContext,
    sharedEdits: () => Carried | undefined,
  ) {
    this.#env = {
      ...childEnv(task.hostEnv, task.settings.pass_env),
      HORDE_TASK_ID: task.task,
      HORDE_BIN: task.bin,
      HORDE_DATA_DIR: task.dataDir,
    };
    this.#masker = maskerFor(task.settings, task.hostEnv).with(...task.copiedSecrets);
    this.#pipes = new Pipes(join(task.directory, "pipes"));
    this.#shared = new SharedWorkspace(task.pool, task.branch, sharedEdits, (members, idle) =>
      settleShared(members[0]!.attempt.task, members, idle),
    );
  }

  get sharedIsBehind(): boolean {
    return this.#shared.isBehind;
  }

  close(): void {
    this.#pipes.remove();
  }

  /** Rejects, leaving the attempt open, if `stop` aborts or the fault is not the step's own. */
  async run(assignment: Assignment, stop = this.task.signal): Promise<AttemptReport> {
    const { step } = assignment;
    const { blobs } = this.task;
    const secrets: string[] = [];
    const operate =
      this.task.folder && hasTemplates(step)
        ? await templateOperators(this.task.hostEnv, secrets)
        : undefined;
    const left = assignment.timeLeft();
    if (left && left.seconds <= 0)
      return seal({ error: left.error, fatal: step.tolerate ? undefined : true }, blobs);
    let action: Action;
    try {
      action = actionOf(assignment, operate);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return seal({ error: this.#masker.with(...secrets).text(messageOf(error)) }, blobs);
    }
    if (step.do.kind === "value")
      return seal({ result: { result: this.#masker.with(...secrets).json(action.value ?? null) } }, blobs);
    if (step.do.kind === "simulated") {
      const result = { result: this.#masker.text(`simulated: ${action.instructions ?? ""}`) };
      return seal({ result, usage: FREE, error: declaredOutputs(result, action.output_types).error }, blobs);
    }
    return this.#withProcesses(assignment, action, stop, async (attempt) => {
      if (secrets.length > 0) attempt.runner.hide(secrets);
      if (step.do.kind === "delivery" || this.task.folder) return runApart(attempt);
      const place = placeOf(step);
      if (place === "worktree") return runInWorktree(attempt);
      return place === "shared"
        ? runInShared(attempt, this.#shared)
        : runInPlace(attempt, this.task.repository.root);
    });
  }

  async #withProcesses(
    assignment: Assignment,
    action: Action,
    stop: AbortSignal,
    work: (attempt: Attempt) => Promise<AttemptReport>,
  ): Promise<AttemptReport> {
    const { step, colleagues, slot } = assignment;
    const { number, role, plan_hash: planHash } = assignment.attempts.at(-1)!;
    // Steps may be added while it runs. It keeps to the plan that it started under.
    const task = { ...this.task, planHash, signal: stop };
    const id = { step: step.id, attempt: number };
    const directory = attemptFolder(task.directory, id);
    const limits = {
      timeout: timeoutOf(assignment, task),
      idleSeconds: idleSecondsOf(action, role, task.settings),
      progressAt: () => colleagues.progressAt,
      onIdle: assignment.noteIdle,
    };
    const clock = new Clock(limits, task.signal);
    const { signal } = clock;
    try {
      const env = {
        ...this.#env,
        HORDE_PLAN_HASH: planHash,
        HORDE_STEP_ID: step.name ?? step.id,
        HORDE_ATTEMPT: String(number),
        HORDE_SLOT: String(slot),
        [WORKER_TOKEN]: colleagues.token,
      };
      const runner = new Runner({
        directory,
        env,
        masker: this.#masker.with(colleagues.token),
        pipes: this.#pipes,
        signal,
      });
      const timing = {
        signal,
        startClock: () => clock.start(),
        watchIn: clock.watchIn.bind(clock),
        stop: (message: string) => clock.expire(message),
        timedOut: () => clock.expiry,
      };
      const report = await work({ ...assignment, ...timing, id, task, action, runner });
      // It must not use up an attempt, or start a repair that is paid for.
      if (report.state === "failed")
        refuseIfFull([task.dataDir, task.folder ?? task.repository.commonDirectory]);
      // Both can hold the names of files.
      const { error, left_out } = report;
      return error || left_out?.length ? { ...report, ...runner.masker.json({ error, left_out }) } : report;
    } finally {
      clock.close();
      discardOutputFile(directory);
    }
  }
}
