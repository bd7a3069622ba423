import type { ActionStep } from "../plan/plan.js";
import { someOf } from "../plan/refusal.js";
import { applyEvent } from "./apply.js";
import { exhaustedBudget } from "./budget.js";
import { conclude } from "./conclude.js";
import type { Event, Fact } from "./events.js";
import { openQuestions } from "./exchange.js";
import { deadlineOf, haltReason, keepDeadline, TASK } from "./halt.js";
import { judge, passOver, rollBack } from "./judge.js";
import { afterRateLimit, rolesLeft } from "./roles.js";
import { unhandledFailures } from "./rules.js";
import { type Emit, type Schedule, stepEnded } from "./schedule.js";
import { hasEnded, type TaskState } from "./state.js";
import { type Conditions, obstacleFor } from "./waiting.js";

export interface Decision {
  /** To be journalled together, before anything starts. */
  events: Event[];
  /** The positions of the steps whose latest attempt is to start. */
  starts: number[];
  /** When to decide again even if nothing happens. */
  wakeAt?: number;
  /** The task has failed, and what is still running is to be stopped. */
  abandons?: boolean;
}

function attemptEnded(schedule: Schedule, at: number, now: number, emit: Emit): void {
  const { id, attempts = 1, backoff = 0 } = schedule.graph.steps[at] as ActionStep;
  const step = schedule.state.steps[at]!;
  schedule.running = schedule.running.filter((other) => other !== at);
  if (step.status === "failed" && step.failures < attempts && !step.attempts.at(-1)!.fatal) {
    emit({
      kind: "step.retry",
      step: id,
      attempt: step.attempts.length + 1,
      not_before: now + backoff * 1000,
    });
  }
  if (step.attempts.at(-1)!.paused === "rate_limit" && step.status === "pending")
    emit(afterRateLimit(schedule, at, now));
  schedule.anyFailure ||= step.status === "failed";
  if (step.status === "pending") schedule.due.push(at);
  else if (step.status !== "cancelled") {
    conclude(schedule, at, emit);
    stepEnded(schedule, at);
  }
}

function start(schedule: Schedule, at: number, emit: Emit): void {
  const { graph, state } = schedule;
  const step = graph.steps[at] as ActionStep;
  const { attempts, failures, detours = 0 } = state.steps[at]!;
  const id = { step: step.id, attempt: attempts.length + 1 };
  const [role] = rolesLeft(schedule, at);
  const from = attempts.at(-1)?.role;
  if (role !== undefined && role !== from && failures + detours > 0)
    emit({ kind: "executor.escalated", ...id, from: from!, to: role });
  emit({ kind: "step.started", ...id, role, plan_hash: state.planHash });
  schedule.running.push(at);
}

function startWhatCan(schedule: Schedule, conditions: Conditions, decision: Decision, emit: Emit): void {
  const { graph, state, ready } = schedule;
  for (let index = ready.length - 1; index >= 0 && schedule.running.length < conditions.slots; index--) {
    const at = ready[index]!;
    const obstacle = obstacleFor(graph, state, schedule.running, at, conditions);
    if (obstacle?.on === "backoff") decision.wakeAt = Math.min(decision.wakeAt ?? Infinity, obstacle.until);
    if (obstacle) continue;
    ready.splice(index, 1);
    start(schedule, at, emit);
    decision.starts.push(at);
  }
}

/** Skips the steps that were only waiting for their turn when the work was stopped. */
function dropHalted(schedule: Schedule, emit: Emit): void {
  if (schedule.halted.size === 0 && !schedule.state.exit) return;
  schedule.ready = schedule.ready.filter((at) => {
    const reason = haltReason(schedule, at);
    if (reason) passOver(schedule, at, reason, emit);
    return !reason;
  });
}

const isComplete = ({ steps }: TaskState): boolean =>
  steps.every((step) => hasEnded(step) && step.status !== "cancelled");

const isLost = ({ graph, state, owed }: Schedule): boolean =>
  owed.length > 0 || state.isRollingBack || (isComplete(state) && unhandledFailures(graph, state).length > 0);

/** With nothing running: the task has ended, or waits for a person, or will go on by itself. */
function endingOf(
  { graph, state, ready }: Schedule,
  { slots, now }: Conditions,
  { wakeAt }: Decision,
): Fact | undefined {
  if (ready.length === 0 && state.isRollingBack) return { kind: "task.cancelled" };
  if (ready.length === 0 && isComplete(state))
    return {
      kind: "task.finished",
      status: state.exit?.error || unhandledFailures(graph, state).length > 0 ? "failed" : "succeeded",
      reason: state.exit?.error,
    };
  if (slots === 0 || wakeAt !== undefined) return undefined;
  const open = openQuestions(state).map(({ id, sort, step }) =>
    sort === "question" ? `${step} asks ${id}` : `${step ?? "its start"} needs approval`,
  );
  const exhausted = ready.length > 0 ? exhaustedBudget(state, now) : undefined;
  return { kind: "task.waiting", reason: someOf(exhausted ? [exhausted, ...open] : open) };
}

/** Takes in what has happened and decides all that follows from it. The schedule is updated in place. */
export function advance(schedule: Schedule, happened: readonly Fact[], conditions: Conditions): Decision {
  const { graph, state } = schedule;
  const decision: Decision = { events: [], starts: [] };
  const emit: Emit = (fact) => {
    const event = { ...fact, at: conditions.now };
    applyEvent(graph, state, event);
    decision.events.push(event);
  };

  for (const fact of happened) {
    if (fact.kind !== "step.finished") {
      emit(fact);
      // An approval gives up its slot while it waits.
      if (fact.kind === "question.asked")
        schedule.running = schedule.running.filter((at) => state.steps[at]!.status === "running");
      continue;
    }
    const at = graph.position.get(fact.step)!;
    const attempt = state.steps[at]!.attempts[fact.attempt - 1];
    // After a restart, an attempt's end can be reported twice.
    if (attempt?.state !== "running") continue;
    emit({ ...fact, timing: { latency_ms: conditions.now - attempt.started } });
    attemptEnded(schedule, at, conditions.now, emit);
  }
  if (state.status !== "running") return decision;

  const judgeDue = (): void => {
    for (const at of schedule.due) judge(schedule, at, emit);
    schedule.due = [];
  };
  judgeDue();
  if (graph.plan.onFailure) {
    keepDeadline(schedule, conditions.now, emit);
    dropHalted(schedule, emit);
    judgeDue();
    decision.abandons =
      graph.plan.onFailure === "cancel" && schedule.halted.has(TASK) && schedule.running.length > 0;
  }
  const isIdle = schedule.running.length === 0 && schedule.ready.length === 0;
  if (state.undoable && isIdle && isLost(schedule) && rollBack(schedule, undefined, emit)) judgeDue();
  startWhatCan(schedule, conditions, decision, emit);
  if (conditions.yields && schedule.running.length === 0)
    startWhatCan(schedule, { ...conditions, yields: undefined }, decision, emit);
  if (decision.wakeAt !== undefined && deadlineOf(schedule) > conditions.now)
    decision.wakeAt = Math.min(decision.wakeAt, deadlineOf(schedule));
  const ending = schedule.running.length === 0 ? endingOf(schedule, conditions, decision) : undefined;
  if (ending) emit(ending);
  return decision;
}
