import { join } from "node:path";
import { type Action, placeOf } from "../plan/action.js";
import type { AttemptReport } from "../plan/attempt.js";
import { evaluate } from "../plan/expr.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { childEnv, type Env } from "../process/environment.js";
import type { Masker } from "../process/masking.js";
import { Pipes } from "../process/pipes.js";
import { discardOutputFile, Runner } from "../process/runner.js";
import { SharedWorkspace } from "../workspace/shared.js";
import type { Carried } from "../workspace/worktree.js";
import { type Assignment, type Attempt, attemptFolder, type TaskContext } from "./context.js";
import { type Member, runInPlace, runInShared, settleShared } from "./in-shared.js";
import { runInWorktree } from "./in-worktree.js";
import { declaredOutputs } from "./output-types.js";
import { seal } from "./report.js";
import { maskerFor } from "./secrets.js";

/** Runs a task's attempts, each in the place that its kind calls for. */
export class StepRunner {
  readonly #env: Env;
  readonly #masker: Masker;
  readonly #pipes: Pipes;
  readonly #shared: SharedWorkspace<Member>;

  constructor(
    private readonly task: TaskContext,
    sharedEdits: Carried | undefined,
  ) {
    this.#env = {
      ...childEnv(task.hostEnv, task.settings.pass_env),
      HORDE_TASK_ID: task.task,
      HORDE_PLAN_HASH: task.planHash,
    };
    this.#masker = maskerFor(task.settings, task.hostEnv);
    this.#pipes = new Pipes(join(task.directory, "pipes"));
    this.#shared = new SharedWorkspace(task.pool, task.branch, sharedEdits, (members, idle) =>
      settleShared(task, members, idle),
    );
  }

  get sharedIsBehind(): boolean {
    return this.#shared.isBehind;
  }

  close(): void {
    this.#pipes.remove();
  }

  /** Rejects, leaving the attempt open, if the task is stopped or the fault is not the step's own. */
  async run(assignment: Assignment): Promise<AttemptReport> {
    const { step } = assignment;
    const { blobs } = this.task;
    let action: Action;
    try {
      action = evaluate({ map: step.do.with }, assignment.read) as Action;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return seal({ error: this.#masker.text(messageOf(error)) }, blobs);
    }
    if (step.do.kind === "simulated") {
      const result = { result: this.#masker.text(`simulated: ${action.instructions ?? ""}`) };
      const usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 };
      return seal({ result, usage, error: declaredOutputs(result, action.output_types).error }, blobs);
    }
    return this.#withProcesses(assignment, action, (attempt) => {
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
    work: (attempt: Attempt) => Promise<AttemptReport>,
  ): Promise<AttemptReport> {
    const { task } = this;
    const id = { step: assignment.step.id, attempt: assignment.attempts.length };
    const seconds = assignment.step.timeout ?? task.settings.timeout_seconds;
    const directory = attemptFolder(task.directory, id);
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    let timer: NodeJS.Timeout | undefined;
    task.signal.throwIfAborted();
    task.signal.addEventListener("abort", abort);
    try {
      const env = {
        ...this.#env,
        HORDE_STEP_ID: id.step,
        HORDE_ATTEMPT: String(id.attempt),
        HORDE_SLOT: String(assignment.slot),
      };
      const runner = new Runner({
        directory,
        env,
        masker: this.#masker,
        pipes: this.#pipes,
        signal: stop.signal,
      });
      const startClock = (): void => {
        timer = setTimeout(abort, seconds * 1000);
      };
      const timedOut = (): string | undefined =>
        stop.signal.aborted
          ? `timed out after ${seconds} s; raise timeout_seconds if it needs longer`
          : undefined;
      return await work({ ...assignment, id, task, action, runner, startClock, timedOut });
    } finally {
      clearTimeout(timer);
      task.signal.removeEventListener("abort", abort);
      discardOutputFile(directory);
    }
  }
}
