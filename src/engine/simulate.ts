import type { AttemptReport } from "../plan/attempt.js";
import type { PlanGraph } from "../plan/graph.js";
import { advance } from "../scheduler/advance.js";
import type { Fact } from "../scheduler/events.js";
import { scheduleOf } from "../scheduler/schedule.js";
import { initialState, type TaskState } from "../scheduler/state.js";
import { slotsOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";

/** How long every attempt takes, so those that start together end together. */
const ATTEMPT_MS = 1000;

/** Says how the latest attempt of the step at `at` ends. */
export type Performer = (at: number, state: TaskState) => AttemptReport;

/** Drives the scheduler to the task's end on a virtual clock, with no effect on anything. */
export function simulate(graph: PlanGraph, settings: Settings, perform: Performer): TaskState {
  // Nothing is spent, and virtual seconds say nothing about real ones.
  const state = { ...initialState(graph), budget: {} };
  const schedule = scheduleOf(graph, state, settings.fallbacks);
  const slots = slotsOf(settings);
  const endings = new Map<number, Fact[]>();
  for (let now = 0; now !== Infinity; ) {
    const ended = endings.get(now) ?? [];
    endings.delete(now);
    const { starts, wakeAt = Infinity } = advance(schedule, ended, { now, slots, sharedIsBehind: false });
    const facts = starts.map((at): Fact => {
      const id = { step: graph.steps[at]!.id, attempt: state.steps[at]!.attempts.length };
      return { kind: "step.finished", ...id, ...perform(at, state) };
    });
    if (facts.length > 0) endings.set(now + ATTEMPT_MS, facts);
    now = Math.min(wakeAt, ...endings.keys());
  }
  return state;
}
