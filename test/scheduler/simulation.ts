import { resumptionOf } from "../../src/engine/resumption.js";
import { adoptPlan, runGraphOf } from "../../src/plan/copies.js";
import { advance } from "../../src/scheduler/advance.js";
import { applyEvent } from "../../src/scheduler/apply.js";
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

const stored = (value) => JSON.parse(JSON.stringify(value));

/** Plays the engine's part around the scheduler, with a clock of its own. */
export class Simulation {
  now = 0;
  events = [];
  wakeAt;
  abandons;

  /** `top` has the plan's other keys. */
  constructor(steps, { slots = 4, fallbacks = {}, top = {} } = {}) {
    this.graph = runGraphOf({ format: 1, pins: {}, inputs: {}, outputs: {}, ...top, steps });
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
    const decision = advance(this.schedule, facts, { now: this.now, slots, sharedIsBehind: false });
    this.events.push(...stored(decision.events));
    [this.wakeAt, this.abandons] = [decision.wakeAt, decision.abandons];
  }

  /** Journals a fact from which no decision follows. */
  note(fact) {
    const event = { ...fact, at: this.now };
    applyEvent(this.graph, this.state, event);
    this.events.push(stored(event));
    this.schedule = scheduleOf(this.graph, this.state, this.schedule.fallbacks);
  }

  revise(steps) {
    const { plan } = this.graph;
    adoptPlan(this.graph, { ...plan, steps: [...plan.steps, ...steps] });
    this.note({ kind: "workflow.revised", plan_hash: "revised", added: steps.map(({ id }) => id) });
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

  /** The task as another process would read it. */
  loaded() {
    const graph = runGraphOf(this.graph.plan);
    const state = initialState(graph);
    for (const event of stored(this.events)) applyEvent(graph, state, event);
    return { graph, state };
  }

  replayed() {
    return this.loaded().state;
  }

  /** Goes on as a new process would: from the events alone. */
  restart() {
    Object.assign(this, this.loaded());
    this.schedule = scheduleOf(this.graph, this.state, this.schedule.fallbacks);
  }

  resume(retryFailures = true) {
    this.restart();
    const { staysCancelled, ...steps } = resumptionOf(this.graph, this.state, retryFailures);
    this.note({ kind: "task.resumed", ...steps, head: "base" });
    if (staysCancelled) this.note({ kind: "task.rolling_back" });
    this.decide();
    return steps.reopened.sort();
  }
}
