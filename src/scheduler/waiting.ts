import { placeOf } from "../plan/action.js";
import { type PlanGraph, withEnclosing } from "../plan/graph.js";
import { scopesOverlap } from "../plan/paths.js";
import type { ActionStep } from "../plan/plan.js";
import { undoneBy } from "../plan/undo.js";
import { exhaustedBudget, minuteClearsAt } from "./budget.js";
import { questionBefore } from "./exchange.js";
import type { TaskState } from "./state.js";

/** What the scheduler is told about the world each time it decides. */
export interface Conditions {
  now: number;
  slots: number;
  /** The shared workspace is in use and lacks commits of the branch. */
  sharedIsBehind: boolean;
  /** The step would rather start after some other. That holds only while something else can run. */
  yields?: (at: number) => boolean;
}

export type Obstacle =
  | { on: "person" | "budget"; reason: string }
  | { on: "backoff"; until: number }
  | { on: "scope"; step: string }
  | { on: "lock"; step: string; lock: string }
  | { on: "shared workspace" }
  | { on: "order" }
  | { on: "slot" };

export function heldBy(graph: PlanGraph, state: TaskState, at: number): string[] | undefined {
  return state.steps[at]!.held ?? (graph.steps[at] as ActionStep).scope;
}

/** What keeps a step from starting although its needs are met. */
export function obstacleFor(
  graph: PlanGraph,
  state: TaskState,
  running: readonly number[],
  at: number,
  conditions: Conditions,
): Obstacle | undefined {
  const step = graph.steps[at] as ActionStep;
  const question = questionBefore(state, step.id);
  if (question) return { on: "person", reason: `the question ${question.id} is open` };
  // A spent budget is no reason to leave things half done.
  const { overrun, tokensPerMinute } = graph.plan;
  const exhausted =
    undoneBy(step.id) === undefined && !overrun ? exhaustedBudget(state, conditions.now) : undefined;
  if (exhausted) return { on: "budget", reason: exhausted };
  const paced = step.do.kind === "agent" ? minuteClearsAt(state, tokensPerMinute) : 0;
  const until = Math.max(paced, ...withEnclosing(graph, at).map((node) => state.steps[node]!.notBefore ?? 0));
  if (until > conditions.now) return { on: "backoff", until };
  const scope = heldBy(graph, state, at);
  for (const holder of scope || step.locks ? running : []) {
    const other = graph.steps[holder] as ActionStep;
    if (scope && scopesOverlap(scope, heldBy(graph, state, holder) ?? []))
      return { on: "scope", step: other.id };
    const lock = step.locks?.find((name) => other.locks?.includes(name));
    if (lock !== undefined) return { on: "lock", step: other.id, lock };
  }
  if (conditions.sharedIsBehind && placeOf(step) === "shared") return { on: "shared workspace" };
  if (conditions.yields?.(at)) return { on: "order" };
  return running.length >= conditions.slots ? { on: "slot" } : undefined;
}
