import { readingOrder } from "../plan/copies.js";
import { withEnclosing } from "../plan/graph.js";
import { isAction } from "../plan/plan.js";
import { someOf } from "../plan/refusal.js";
import type { Schedule } from "../scheduler/schedule.js";
import { hasEnded, type StepState, type StepStatus } from "../scheduler/state.js";
import { type Conditions, type Obstacle, obstacleFor } from "../scheduler/waiting.js";
import type { StoredTask } from "../store/stored-task.js";
import { type Totals, taskTotals, timeSpent } from "./metrics.js";

export interface StepProgress {
  name: string;
  state: StepStatus;
  role?: string;
  /** The attempt that is running or is next, within its set of `attempts`. */
  attempt: number;
  attempts: number;
  elapsed_ms: number;
  /** Why a pending step has not started, or why one was skipped. */
  why?: string;
}

export interface Progress extends Totals {
  steps: StepProgress[];
}

export function whyWaiting(
  { graph, state, running }: Pick<Schedule, "graph" | "state" | "running">,
  at: number,
  conditions: Conditions,
): string {
  const open = withEnclosing(graph, at).flatMap((node) =>
    graph.needs[node]!.filter((need) => !hasEnded(state.steps[need]!)),
  );
  if (open.length > 0)
    return `needs ${someOf(
      open.map((need) => graph.steps[need]!.id),
      3,
    )}`;
  return obstacleText(obstacleFor(graph, state, running, at, conditions), state.steps[at]!, conditions.now);
}

export function obstacleText(obstacle: Obstacle | undefined, step: StepState, now: number): string {
  switch (obstacle?.on) {
    case "person":
    case "budget":
      return obstacle.reason;
    case "backoff":
      return `${step.attempts.at(-1)?.paused ? "its provider is limited or down; " : ""}retries in ${Math.ceil((obstacle.until - now) / 1000)} s`;
    case "scope":
      return `its scope overlaps that of ${obstacle.step}`;
    case "lock":
      return `${obstacle.step} holds the lock ${obstacle.lock}`;
    case "shared workspace":
      return "the shared workspace is busy and behind the branch";
    case "order":
      return "an overlapping step came first in the earlier task";
    default:
      return "waits for a free slot";
  }
}

export function progressOf(task: StoredTask, schedule: Schedule, conditions: Conditions): Progress {
  const steps = readingOrder(task.graph).flatMap((at): StepProgress | [] => {
    const step = task.graph.steps[at]!;
    // Until it has copies, a step that repeats stands for them.
    if (
      (!isAction(step) && task.graph.children.get(at)!.length > 0) ||
      (task.graph.plan.folder && !step.name)
    )
      return [];
    const most = (isAction(step) && step.attempts) || 1;
    const { status, reason, attempts, failures } = task.state.steps[at]!;
    return {
      name: step.id,
      state: status,
      role: attempts.at(-1)?.role,
      attempt: Math.min(failures + 1, most),
      attempts: most,
      elapsed_ms: timeSpent(task, attempts),
      why:
        status === "pending"
          ? whyWaiting(schedule, at, conditions)
          : status === "waiting"
            ? "waits for `horde approve`"
            : reason?.replace("_", " "),
    };
  });
  return { ...taskTotals(task), steps };
}
