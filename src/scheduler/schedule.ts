import type { AttemptRecord, Outputs } from "../plan/attempt.js";
import { holds, type Lookup } from "../plan/condition.js";
import { repetitionOf } from "../plan/copies.js";
import { graphOf, type PlanGraph, withDescendants, withEnclosing } from "../plan/graph.js";
import { type ActionStep, type Fallbacks, isAction } from "../plan/plan.js";
import { messageOf, Refusal, someOf } from "../plan/refusal.js";
import { undoneBy, undoOf } from "../plan/undo.js";
import { applyEvent } from "./apply.js";
import { exhaustedBudget } from "./budget.js";
import type { Event, Fact, SkipReason } from "./events.js";
import { openQuestions } from "./exchange.js";
import { lookUp, readOutput } from "./outputs.js";
import { chainLengths } from "./priority.js";
import { nextOfRepetition } from "./repetition.js";
import { afterRateLimit, rolesLeft } from "./roles.js";
import { nextUndo, undoing } from "./rollback.js";
import { groupOutcome, skipReason, unhandledFailures } from "./rules.js";
import { hasEnded, type TaskState } from "./state.js";
import { turnsAmong } from "./turns.js";
import { type Conditions, obstacleFor } from "./waiting.js";

/** A task's state, with counters derived from it so that a decision costs no pass over the plan. */
export interface Schedule {
  graph: PlanGraph;
  state: TaskState;
  /** The settings' fallbacks. */
  fallbacks: Fallbacks;
  /** Gives an attempt's outputs. They never change, so this is no effect. */
  load(attempt: AttemptRecord): Outputs;
  dependents: number[][];
  /** By the id of a step of the plan. */
  chainLengths: Map<string, number>;
  /** By position: the length of the chain that starts with the step. */
  urgency: number[];
  /** Needs that have not ended, plus one until the group around the step starts. */
  unmet: number[];
  /** For a group, its children that have not ended. */
  unfinished: number[];
  /** Steps with nothing left to wait for, which are yet to be judged. */
  due: number[];
  /** Actions that will run once nothing is in their way. The most urgent is last. */
  ready: number[];
  running: number[];
  anyFailure: boolean;
}

export interface Decision {
  /** To be journalled together, before anything starts. */
  events: Event[];
  /** The positions of the steps whose latest attempt is to start. */
  starts: number[];
  /** When to decide again even if nothing happens. */
  wakeAt?: number;
}

type Emit = (fact: Fact) => void;

/** Sets up the counters of the steps that the graph has gained. */
function takeInNewSteps(schedule: Schedule): void {
  const { graph, state, unmet, unfinished, dependents } = schedule;
  const added = Array.from({ length: graph.steps.length - unmet.length }, (_, index) => unmet.length + index);
  const isOpen = (at: number): boolean => !hasEnded(state.steps[at]!);
  for (const at of added) {
    const { id, copyOf = id } = graph.steps[at]!;
    const group = graph.parent[at];
    dependents.push([]);
    unfinished.push(0);
    unmet.push(
      graph.needs[at]!.filter(isOpen).length +
        Number(group !== undefined && state.steps[group]!.status === "pending"),
    );
    schedule.urgency.push(schedule.chainLengths.get(copyOf)!);
    if (group !== undefined && isOpen(at)) unfinished[group]!++;
  }
  for (const [first, then] of turnsAmong(graph, state, added.filter(isOpen))) {
    dependents[first]!.push(then);
    unmet[then]!++;
  }
  for (const at of added) {
    const { status } = state.steps[at]!;
    for (const need of graph.needs[at]!) dependents[need]!.push(at);
    if (status === "running") schedule[graph.children.has(at) ? "due" : "running"].push(at);
    if (status === "pending" && unmet[at] === 0) schedule.due.push(at);
    schedule.anyFailure ||= status === "failed";
  }
}

export function scheduleOf(
  graph: PlanGraph,
  state: TaskState,
  fallbacks: Fallbacks,
  load: Schedule["load"] = (attempt) => attempt.result ?? {},
): Schedule {
  const written = graph.bodies.size > 0 ? graphOf(graph.plan) : graph;
  const lengths = new Map(chainLengths(written).map((length, at) => [written.steps[at]!.id, length]));
  const counters = {
    dependents: [],
    urgency: [],
    unmet: [],
    unfinished: [],
    due: [],
    ready: [],
    running: [],
  };
  const schedule: Schedule = {
    graph,
    state,
    fallbacks,
    load,
    chainLengths: lengths,
    ...counters,
    anyFailure: false,
  };
  takeInNewSteps(schedule);
  return schedule;
}

function release(schedule: Schedule, steps: readonly number[]): void {
  for (const at of steps) if (--schedule.unmet[at]! === 0) schedule.due.push(at);
}

function stepEnded(schedule: Schedule, at: number): void {
  release(schedule, schedule.dependents[at]!);
  const { graph, state } = schedule;
  const undone = undoneBy(graph.steps[at]!.id);
  // The groups around an undone step may be waiting to fail.
  if (undone !== undefined && graph.position.has(undone))
    schedule.due.push(...withEnclosing(graph, graph.position.get(undone)!).slice(1));
  const group = graph.parent[at];
  if (group === undefined) return;
  schedule.unfinished[group]!--;
  // A for_each may start another item while others still run.
  if (state.steps[group]!.status === "running") schedule.due.push(group);
}

function attemptEnded(schedule: Schedule, at: number, now: number, emit: Emit): void {
  const { id, attempts = 1, backoff = 0 } = schedule.graph.steps[at] as ActionStep;
  const step = schedule.state.steps[at]!;
  schedule.running = schedule.running.filter((other) => other !== at);
  if (step.status === "failed" && step.failures < attempts) {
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
  else if (step.status !== "cancelled") stepEnded(schedule, at);
}

function makeReady({ ready, urgency: lengths }: Schedule, at: number): void {
  let [low, high] = [0, ready.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const other = ready[middle]!;
    // Between equal chains, the author's order decides.
    if ((lengths[at]! - lengths[other]! || other - at) > 0) low = middle + 1;
    else high = middle;
  }
  ready.splice(low, 0, at);
}

/** Ends the step without running it, and skips what it holds. */
function passOver(schedule: Schedule, at: number, reason: SkipReason, emit: Emit): void {
  const { graph, state } = schedule;
  for (const node of withDescendants(graph, at).filter((inner) => state.steps[inner]!.status === "pending")) {
    const { id } = graph.steps[node]!;
    emit(
      graph.children.has(node)
        ? { kind: "group.finished", step: id, state: "skipped", reason }
        : { kind: "step.skipped", step: id, reason },
    );
    stepEnded(schedule, node);
  }
}

function admit(schedule: Schedule, at: number, lookup: Lookup, emit: Emit): void {
  const { graph, state } = schedule;
  const step = graph.steps[at]!;
  const reason =
    skipReason(graph, state, at, schedule.anyFailure) ??
    (step.if === undefined || holds(step.if, lookup) ? undefined : "not_needed");
  if (reason) passOver(schedule, at, reason, emit);
  else if (state.steps[at]!.kept && schedule.unfinished[at] === 0) {
    emit({ kind: "step.kept", step: step.id });
    schedule.anyFailure ||= state.steps[at]!.status === "failed";
    stepEnded(schedule, at);
  } else if (isAction(step)) makeReady(schedule, at);
  else {
    emit({ kind: "group.started", step: step.id });
    release(schedule, graph.children.get(at)!);
    schedule.due.push(at);
  }
}

/** False once nothing is left to undo in the group, or without one in the task. */
function rollBack(schedule: Schedule, group: number | undefined, emit: Emit): boolean {
  const { graph, state } = schedule;
  const next = state.undoable ? nextUndo(graph, state, group) : undefined;
  if (typeof next !== "number") return next === "wait";
  const known = graph.position.get(undoOf(graph.steps[next]!.id));
  emit(undoing(graph, state, next, group, (ref) => readOutput(graph, state, ref, schedule.load)));
  if (known === undefined) takeInNewSteps(schedule);
  else {
    schedule.dependents[known] = [];
    schedule.due.push(known);
  }
  return true;
}

function advanceGroup(schedule: Schedule, at: number, lookup: Lookup, emit: Emit): void {
  const { graph, state } = schedule;
  const step = graph.steps[at]!;
  const open = schedule.unfinished[at]!;
  let next: Fact | undefined;
  if (repetitionOf(step)) next = nextOfRepetition({ graph, state, at, open, lookup });
  else if (open === 0) next = { kind: "group.finished", step: step.id, ...groupOutcome(graph, state, at) };
  if (!next) return;
  if (next.kind === "group.finished" && next.state === "failed" && rollBack(schedule, at, emit)) return;
  emit(next);
  takeInNewSteps(schedule);
  if (next.kind === "group.finished") stepEnded(schedule, at);
  else schedule.due.push(at);
}

function judge(schedule: Schedule, at: number, emit: Emit): void {
  const { graph, state, load } = schedule;
  const { status } = state.steps[at]!;
  const isGroup = graph.children.has(at);
  const lookup: Lookup = (ref) => lookUp(graph, state, ref, load);
  try {
    if (status === "pending" && schedule.unmet[at] === 0) admit(schedule, at, lookup, emit);
    else if (status === "running" && isGroup) advanceGroup(schedule, at, lookup, emit);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const failure = { step: graph.steps[at]!.id, error: messageOf(error) };
    emit(
      isGroup ? { kind: "group.finished", state: "failed", ...failure } : { kind: "step.failed", ...failure },
    );
    schedule.anyFailure = true;
    passOver(schedule, at, "blocked", emit);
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

const isComplete = ({ steps }: TaskState): boolean =>
  steps.every((step) => hasEnded(step) && step.status !== "cancelled");

const isLost = ({ graph, state }: Schedule): boolean =>
  state.isRollingBack || (isComplete(state) && unhandledFailures(graph, state).length > 0);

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
      status: unhandledFailures(graph, state).length > 0 ? "failed" : "succeeded",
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
  const isIdle = schedule.running.length === 0 && schedule.ready.length === 0;
  if (state.undoable && isIdle && isLost(schedule) && rollBack(schedule, undefined, emit)) judgeDue();
  startWhatCan(schedule, conditions, decision, emit);
  if (conditions.yields && schedule.running.length === 0)
    startWhatCan(schedule, { ...conditions, yields: undefined }, decision, emit);
  const ending = schedule.running.length === 0 ? endingOf(schedule, conditions, decision) : undefined;
  if (ending) emit(ending);
  return decision;
}
