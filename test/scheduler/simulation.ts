import { graphOf } from "../../src/plan/graph.js";
import { advance } from "../../src/scheduler/advance.js";
import { applyEvent } from "../../src/scheduler/apply.js";
import { stepsToReopen } from "../../src/scheduler/rules.js";
import { scheduleOf } from "../../src/scheduler/schedule.js";
import { initialState } from "../../src/scheduler/state.js";

/** A need is "a", or "a:failed" for `when = { step = "a", status = "failed" }`. */
const needsOf = (needs) =>
  needs.map((need) => need.split(":")).map(([step, on]) => (on ? { step, on } : { step }));

export const action = (id, needs = [], keys = {}) => ({
  id,
  needs: needsOf(needs),
  do: { kind: "agent", with: {} },
  ...keys,
});
export const group = (id, needs = [], keys = {}) => ({ ...action(id, needs), do: { group: {} }, ...keys });

/** Plays the engine's part around the scheduler, with a clock of its own. */
export class Simulation {
  now = 0;
  events = [];
  wakeAt;

  constructor(steps, { slots = 4, fallbacks = {} } = {}) {
    this.graph = graphOf({ format: 1, pins: {}, inputs: {}, outputs: {}, steps });
    this.state = initialState(this.graph);
    this.slots = slots;
    this.schedule = scheduleOf(this.graph, this.state, fallbacks);
    this.decide([{ kind: "task.submitted", plan_hash: "plan", settings_hash: "settings", base: "base" }]);
  }

  step(id) {
    return this.state.steps[this.graph.position.get(id)];
  }

  get running() {
    return this.graph.steps
      .filter(({ id }) => this.step(id).attempts.at(-1)?.state === "running")
      .map(({ id }) => id);
  }

  /** Each step's state, or for a skipped one its reason. */
  get outcomes() {
    return Object.fromEntries(
      this.graph.steps.map(({ id }) => [id, this.step(id).reason ?? this.step(id).status]),
    );
  }

  decide(facts = [], slots = this.slots) {
    const { events, wakeAt } = advance(this.schedule, facts, { now: this.now, slots, sharedIsBehind: false });
    this.events.push(...structuredClone(events));
    this.wakeAt = wakeAt;
  }

  ending(id, state) {
    return { kind: "step.finished", step: id, attempt: this.step(id).attempts.length, state };
  }

  end(id, state = "succeeded") {
    this.decide([this.ending(id, state)]);
  }

  /** Until the task ends or is stuck. The steps in `failing` fail every attempt. */
  finish(failing = []) {
    while (this.running.length > 0 || this.wakeAt !== undefined) {
      const [id] = this.running;
      if (id === undefined) this.wake();
      else this.end(id, failing.includes(id) ? "failed" : "succeeded");
    }
    return this;
  }

  wake() {
    this.now = this.wakeAt ?? this.now;
    this.decide();
  }

  /** `how` is "interrupted" or "cancelled". */
  stop(how) {
    this.decide([...this.running.map((id) => this.ending(id, how)), { kind: `task.${how}` }], 0);
  }

  replayed() {
    const state = initialState(this.graph);
    for (const event of JSON.parse(JSON.stringify(this.events))) applyEvent(this.graph, state, event);
    return state;
  }

  /** As a new process would: from the events alone. */
  resume() {
    const reopened = stepsToReopen(this.graph, this.replayed()).map((at) => this.graph.steps[at].id);
    this.events.push({ kind: "task.resumed", reopened, head: "base", at: this.now });
    this.state = this.replayed();
    this.schedule = scheduleOf(this.graph, this.state, this.schedule.fallbacks);
    this.decide();
    return reopened.sort();
  }
}
