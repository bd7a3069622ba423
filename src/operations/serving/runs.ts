/** Tasks in the words of agent-os, whose clients read them. */

import * as z from "zod/mini";
import { owesCleanup } from "../../engine/own-workspace.js";
import { outputReader } from "../../plan/attempt.js";
import { repetitionOf } from "../../plan/copies.js";
import type { Json } from "../../plan/plan.js";
import type { Question } from "../../scheduler/exchange.js";
import { decidingAttempt } from "../../scheduler/outputs.js";
import { type Counter, type ListedRun, RUN_STATUSES, type Tally } from "../../store/runs.js";
import type { StoredTask } from "../../store/stored-task.js";
import { unixSeconds } from "../inspect.js";
import { taskTotals } from "../metrics.js";
import type { StepSummary } from "../step-summary.js";
import { type Summary, summaryOf } from "../summary.js";
import { readTask } from "../task-view.js";
import { type Caller, runFor } from "./access.js";
import type { Site } from "./site.js";

export const pageKeys = {
  limit: z.optional(z.int().check(z.gte(1), z.lte(1000))),
  /** The `next` of the page before. */
  before: z.optional(z.int().check(z.gte(1))),
};
export const PAGE_SIZE = 50;

export const runsInput = z.strictObject({
  ...pageKeys,
  status: z.optional(z.enum(RUN_STATUSES)),
  workflow: z.optional(z.string()),
});
type RunsInput = z.infer<typeof runsInput>;

interface RunStep {
  id: string;
  kind: StepSummary["kind"];
  status: Exclude<StepSummary["state"], "succeeded" | "failed"> | "success" | "error";
  output: Json;
  error: string | null;
  retries: number;
  started_ms: number | null;
  finished_ms: number | null;
}

export interface Run extends ListedRun, Tally, Pick<Summary, "branch" | "outputs" | "warnings"> {
  run_id: string;
  error: string | null;
  input: Json;
  workspace: { path: string; kind: string; branch: string | null; repo: string; removed: boolean } | null;
  questions: Question[];
  steps: RunStep[];
}

function tallyOf(task: StoredTask): Tally {
  const { graph, state } = task;
  const { elapsed_seconds, reported_input_tokens, reported_output_tokens, known_api_cost_usd } =
    taskTotals(task);
  const isLoop = (at: number): boolean => {
    const repeat = repetitionOf(graph.steps[at]!)?.repeat;
    return repeat !== undefined && !repeat.retries;
  };
  return {
    duration_ms: Math.round(elapsed_seconds * 1000),
    tokens: reported_input_tokens + reported_output_tokens,
    cost_usd: known_api_cost_usd,
    iterations: state.steps.reduce(
      (sum, _, at) => sum + (isLoop(at) ? graph.children.get(at)!.length : 0),
      0,
    ),
  };
}

export function counterFor({ store }: Site): Counter {
  return (row) => {
    const task = readTask(store, row);
    return { ...tallyOf(task), seq: task.seq };
  };
}

export function listRuns(
  site: Site,
  caller: Caller,
  { limit = PAGE_SIZE, ...filter }: RunsInput,
): { runs: ListedRun[]; next: number | null } {
  return site.runs.page({ ...filter, limit, templates: caller.templates });
}

export function listTalliedRuns(
  site: Site,
  caller: Caller,
  input: RunsInput,
): { runs: (ListedRun & Tally)[]; next: number | null } {
  const { runs, next } = listRuns(site, caller, input);
  const ids = runs.map(({ id }) => id);
  const tallies = site.runs.tallies(ids, counterFor(site));
  return { runs: runs.map((run, at) => ({ ...run, ...tallies[at]! })), next };
}

function viewOf({ store, runs }: Site, task: StoredTask): Run {
  const { row, graph, state, submission } = task;
  const { steps, reason, plan_hash, branch, outputs, warnings, questions } = summaryOf(store, task);
  const load = outputReader(store.blobs);
  const { workspace } = state;
  // Whoever sees it end must find its artifacts saved.
  const isWindingUp = owesCleanup(graph, state) && store.hasOwner(row.id);
  const failed = steps.find((step) => step.state === "failed" && step.error);
  return {
    id: row.id,
    run_id: row.id,
    workflow: row.template,
    objective: row.objective,
    status: isWindingUp ? "running" : runs.statusOf(row, state.status),
    error: reason ?? (state.status === "failed" && failed ? `${failed.name}: ${failed.error}` : null),
    input: submission.args ?? submission.inputs,
    plan_hash,
    branch: branch ?? workspace?.branch ?? null,
    created: unixSeconds(row.created),
    ...tallyOf(task),
    workspace: workspace
      ? {
          path: workspace.path,
          kind: workspace.sort,
          branch: workspace.branch,
          repo: workspace.repo,
          removed: workspace.removed ?? false,
        }
      : null,
    outputs,
    questions,
    warnings,
    steps: steps.map(({ name, kind, state: word, error, attempts }) => {
      const step = state.steps[graph.position.get(name)!]!;
      const deciding = decidingAttempt(step);
      return {
        id: name,
        kind,
        status: word === "succeeded" ? "success" : word === "failed" ? "error" : word,
        output: (deciding && load(deciding).result) ?? null,
        error,
        retries: Math.max(0, attempts - 1),
        started_ms: step.attempts[0]?.started ?? null,
        finished_ms: step.attempts.at(-1)?.finished ?? null,
      };
    }),
  };
}

export const readRun = (site: Site, caller: Caller, id: string): Run =>
  viewOf(site, readTask(site.store, runFor(site, caller, id)));

/** With what its workspace held when it ended. */
export function readHarnessRun(
  site: Site,
  caller: Caller,
  id: string,
): Run & { artifacts: Record<string, string> } {
  const task = readTask(site.store, runFor(site, caller, id));
  const saved = Object.entries(task.state.workspace?.saved ?? {});
  return {
    ...viewOf(site, task),
    artifacts: Object.fromEntries(saved.map(([name, hash]) => [name, site.store.blobs.get(hash)])),
  };
}
