import { pinnedSettings } from "../engine/pinned-settings.js";
import { type AttemptRecord, type Outputs, outputsOf } from "../plan/attempt.js";
import type { Json } from "../plan/plan.js";
import type { Usage } from "../plan/usage.js";
import type { Message, Question } from "../scheduler/exchange.js";
import type { TaskStatus } from "../scheduler/state.js";
import type { Settings } from "../settings/schema.js";
import type { Store } from "../store/store.js";
import type { StoredTask } from "../store/stored-task.js";
import { Repository } from "../workspace/repository.js";
import { evidenceFolder } from "./evidence.js";
import type { TaskInput } from "./lookup.js";
import type { StepSummary } from "./step-summary.js";
import { attemptState } from "./step-summary.js";
import { summaryOf } from "./summary.js";
import { taskView } from "./task-view.js";

export interface AttemptView {
  step: string;
  number: number;
  role: string | null;
  state: AttemptRecord["state"] | "waiting";
  error: string | null;
  commit: string | null;
  plan_hash: string;
  usage: Usage | null;
  model: string | null;
  cli_version: string | null;
  /** Unix seconds. */
  started: number;
  finished: number | null;
  /** Its outputs, whole. */
  result: Outputs;
  checks: NonNullable<AttemptRecord["checks"]>;
  artifacts: { name: string; hash: string; file: string }[];
  /** Holds its log, and for an agent its prompt and events. */
  evidence: string;
  worktree: string | null;
  /** On Temporal, where it ran. */
  worker?: string;
  reused_from?: string;
  paused?: AttemptRecord["paused"];
  approver?: string;
}

export interface Inspection {
  task: {
    id: string;
    objective: string;
    repo: string;
    template: string;
    status: TaskStatus;
    created: number;
    base: string | null;
    branch: string | null;
    folder?: string;
    plan_hash: string;
    pins: Record<string, string>;
    inputs: Record<string, string>;
    settings_hash: string;
    settings: Settings;
    unlocked: boolean;
  };
  steps: StepSummary[];
  attempts: AttemptView[];
  outputs: Record<string, Json>;
  questions: Question[];
  messages: Message[];
  /** Those that steps stored with `put_artifact`. */
  artifacts: { name: string; hash: string; file: string }[];
}

export const unixSeconds = (milliseconds: number): number => Math.floor(milliseconds / 1000);

function attemptViews(store: Store, task: StoredTask): AttemptView[] {
  const attempts = task.graph.steps.flatMap(({ id }, at) =>
    task.state.steps[at]!.attempts.map((attempt) => ({ step: id, attempt })),
  );
  return attempts
    .sort((a, b) => a.attempt.started - b.attempt.started)
    .map(({ step, attempt }) => ({
      step,
      number: attempt.number,
      role: attempt.role ?? null,
      state: attemptState(task, task.state.steps[task.graph.position.get(step)!]!, attempt),
      error: attempt.error ?? null,
      commit: attempt.commit ?? null,
      plan_hash: attempt.plan_hash,
      usage: attempt.usage ?? null,
      model: attempt.model ?? null,
      cli_version: attempt.cli_version ?? null,
      started: unixSeconds(attempt.started),
      finished: attempt.finished === undefined ? null : unixSeconds(attempt.finished),
      result: outputsOf(attempt, store.blobs),
      checks: attempt.checks ?? [],
      artifacts: Object.entries(attempt.artifacts ?? {}).map(([name, hash]) => ({
        name,
        hash,
        file: store.blobs.pathOf(hash),
      })),
      evidence: evidenceFolder(store, task.row.id, step, attempt),
      reused_from: attempt.reused_from,
      paused: attempt.paused,
      approver: attempt.approver,
      worktree: attempt.directory ?? null,
      worker: attempt.worker || undefined,
    }));
}

export const inspect: (input: TaskInput) => Promise<Inspection> = taskView((store, task) => {
  const { id, objective, repo, template, settings_hash, created } = task.row;
  const { status, base, branch, folder, plan_hash, steps, outputs } = summaryOf(store, task);
  const { pins, inputs } = task.graph.plan;
  const settings = pinnedSettings(store, task.row);
  return {
    task: {
      id,
      objective,
      repo,
      template,
      status,
      created: unixSeconds(created),
      base,
      branch,
      folder,
      plan_hash,
      pins,
      inputs,
      settings_hash,
      settings,
      unlocked: task.submission.unlocked,
    },
    steps,
    attempts: attemptViews(store, task),
    questions: task.state.questions,
    messages: task.state.messages.map(({ acknowledgedBy: _, ...message }) => message),
    artifacts: task.state.artifacts.map((artifact) => ({
      ...artifact,
      file: store.blobs.pathOf(artifact.hash),
    })),
    outputs,
  };
});

export interface ChangedFile {
  path: string;
  change: "added" | "modified" | "deleted";
}

/** How the task's branch differs from its base. */
export const changedFiles: (input: TaskInput) => Promise<ChangedFile[]> = taskView(
  async (_store, { row, state }, env) => {
    if (state.head === row.base) return [];
    const changes = await (await Repository.open(row.repo, env)).changes(row.base, state.head);
    return changes.map(
      ({ path, oldMode, mode }): ChangedFile => ({
        path,
        change: Number(oldMode) === 0 ? "added" : Number(mode) === 0 ? "deleted" : "modified",
      }),
    );
  },
);
