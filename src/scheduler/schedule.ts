import type { AttemptRecord, Outputs } from "../plan/attempt.js";
import { graphOf, type PlanGraph, withEnclosing } from "../plan/graph.js";
import type { Fallbacks } from "../plan/plan.js";
import { undoneBy } from "../plan/undo.js";
import type { Fact } from "./events.js";
import { haltIfFailed } from "./halt.js";
import { chainLengths } from "./priority.js";
import { hasEnded, type TaskState } from "./state.js";
import { turnsAmong } from "./turns.js";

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
  /** While the task is rolled back: the steps still to undo. The next is last. */
  owed: number[];
  anyFailure: boolean;
  /** Where a failure has stopped the work: passes of retries, or `TASK`. */
  halted: Set<number>;
}

export type Emit = (fact: Fact) => void;

/** Sets up the counters of the steps that the graph has gained. */
export function takeInNewSteps(schedule: Schedule): void {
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
    haltIfFailed(schedule, at);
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
    owed: [],
  };
  const schedule: Schedule = {
    graph,
    state,
    fallbacks,
    load,
    chainLengths: lengths,
    ...counters,
    anyFailure: false,
    halted: new Set(),
  };
  takeInNewSteps(schedule);
  return schedule;
}

/** Works the schedule out anew, for a state that has changed past it. */
export function rescheduled({ graph, state, fallbacks, load }: Schedule): Schedule {
  return scheduleOf(graph, state, fallbacks, load);
}

export function release(schedule: Schedule, steps: readonly number[]): void {
  for (const at of steps) if (--schedule.unmet[at]! === 0) schedule.due.push(at);
}

export function stepEnded(schedule: Schedule, at: number): void {
  haltIfFailed(schedule, at);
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

export function makeReady({ ready, urgency: lengths }: Schedule, at: number): void {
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
