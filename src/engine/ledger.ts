import { adoptPlan } from "../plan/copies.js";
import type { PlanGraph } from "../plan/graph.js";
import type { Plan } from "../plan/plan.js";
import { advance, type Decision } from "../scheduler/advance.js";
import { applyEvent } from "../scheduler/apply.js";
import type { Event, Fact } from "../scheduler/events.js";
import { rescheduled, type Schedule, scheduleOf } from "../scheduler/schedule.js";
import type { TaskState } from "../scheduler/state.js";
import type { Conditions } from "../scheduler/waiting.js";
import type { Settings } from "../settings/schema.js";

/** For `decide`, when only what has happened is to be recorded. */
export const START_NOTHING = { slots: 0, sharedIsBehind: false };

/** The settings that decisions depend on. */
export type Rules = Pick<Settings, "fallbacks" | "protect" | "autonomy">;

/** A task's state, and the only ways to change it. Each engine has its own place for the events. */
export abstract class Ledger {
  schedule: Schedule;

  constructor(
    graph: PlanGraph,
    readonly state: TaskState,
    readonly rules: Rules,
    load: Schedule["load"],
  ) {
    this.schedule = scheduleOf(graph, state, rules.fallbacks, load);
  }

  /** Journals a fact from which no decision follows. */
  note(fact: Fact, at = Date.now()): void {
    const event = { ...fact, at };
    applyEvent(this.schedule.graph, this.state, event);
    this.write([event]);
    if (fact.kind === "task.resumed" || fact.kind === "task.rolling_back" || "added" in fact)
      this.reschedule();
  }

  /** Goes on under a plan with more steps. The graph is changed in place, since all who hold it must see them. */
  adopt(plan: Plan, revision: Fact): void {
    adoptPlan(this.schedule.graph, plan);
    this.note(revision);
  }

  /** Journals what has happened, together with what the scheduler decides because of it. */
  decide(happened: readonly Fact[], conditions: Omit<Conditions, "now">): Decision {
    const decision = advance(this.schedule, happened, { ...conditions, now: Date.now() });
    this.write(decision.events);
    return decision;
  }

  reschedule(): void {
    this.schedule = rescheduled(this.schedule);
  }

  protected abstract write(events: Event[]): void;
}
