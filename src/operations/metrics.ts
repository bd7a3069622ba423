import type { AttemptRecord } from "../plan/attempt.js";
import { readingOrder } from "../plan/copies.js";
import { isAction } from "../plan/plan.js";
import type { Usage } from "../plan/usage.js";
import type { TaskStatus } from "../scheduler/state.js";
import type { StoredTask } from "../store/stored-task.js";
import type { TaskInput } from "./lookup.js";
import { counts } from "./step-summary.js";
import { taskView } from "./task-view.js";

export interface Totals {
  attempts: number;
  retries: number;
  elapsed_seconds: number;
  reported_input_tokens: number;
  reported_output_tokens: number;
  reported_cached_tokens: number;
  /** Null if any agent's attempt reported no cost. `known_api_cost_usd` sums those that did. */
  reported_api_cost_usd: number | null;
  known_api_cost_usd: number;
}

export interface Metrics extends Totals {
  task: string;
  status: TaskStatus;
  steps: ({ name: string } & Totals)[];
}

function totalsOf(steps: AttemptRecord[][], elapsedMs: number): Totals {
  const attempts = steps.flat();
  const sum = (field: keyof Usage): number =>
    attempts.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0);
  const cost = Number(sum("cost_usd").toFixed(8));
  const isCostUnknown = attempts.some(
    ({ role, usage }) => role !== undefined && usage?.cost_usd === undefined,
  );
  return {
    attempts: attempts.filter(counts).length,
    retries: steps.reduce((total, step) => total + Math.max(0, step.filter(counts).length - 1), 0),
    elapsed_seconds: elapsedMs / 1000,
    reported_input_tokens: sum("input_tokens"),
    reported_output_tokens: sum("output_tokens"),
    reported_cached_tokens: sum("cached_tokens"),
    reported_api_cost_usd: isCostUnknown ? null : cost,
    known_api_cost_usd: cost,
  };
}

export function taskTotals({ state }: StoredTask): Totals {
  const sinceLatestEvent = state.status === "running" ? Date.now() - state.latestAt : 0;
  return totalsOf(
    state.steps.map((step) => step.attempts),
    state.elapsedMs + sinceLatestEvent,
  );
}

export function timeSpent({ state }: StoredTask, attempts: AttemptRecord[]): number {
  const now = state.status === "running" ? Date.now() : state.latestAt;
  return attempts.reduce((total, { started, finished = now }) => total + finished - started, 0);
}

export const metrics: (input: TaskInput) => Promise<Metrics> = taskView((_store, task) => {
  const steps = readingOrder(task.graph).flatMap((at) => {
    const step = task.graph.steps[at]!;
    const { attempts } = task.state.steps[at]!;
    return isAction(step) ? { name: step.id, ...totalsOf([attempts], timeSpent(task, attempts)) } : [];
  });
  return { task: task.row.id, status: task.state.status, ...taskTotals(task), steps };
});
