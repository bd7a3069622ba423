/** What a loop or a `for_each` does next: make copies of its body, wait for them, or end. */

import { holds, type Lookup } from "../plan/condition.js";
import { copyOfBody, repetitionOf } from "../plan/copies.js";
import { asText, evaluate, isRef, isVariable, jsonOrText, refName, rewrite } from "../plan/expr.js";
import type { PlanGraph } from "../plan/graph.js";
import { type Each, type Json, MOST_STEPS, type Repeat } from "../plan/plan.js";
import { failure, quote, someOf } from "../plan/refusal.js";
import { conditionText } from "../plan/written.js";
import type { Fact, SkipReason } from "./events.js";
import { hasFailedFatally, judgesFailures } from "./rules.js";
import type { TaskState } from "./state.js";

export interface Situation {
  graph: PlanGraph;
  state: TaskState;
  at: number;
  /** Its copies that have not ended. */
  open: number;
  lookup: Lookup;
  /** Why it may make no more copies. */
  halt?: SkipReason;
}

function checkRoom({ graph, at }: Situation, copies: number): void {
  if (graph.steps.length + copies * graph.bodies.get(graph.steps[at]!.id)!.length <= MOST_STEPS) return;
  throw failure(
    `with its copies the task would have more than ${MOST_STEPS} steps`,
    "split the work into several tasks",
  );
}

/** A command's `result` and an input are text, so text that spells an array is one. */
function asArray(value: Json): Json[] {
  const parsed = typeof value === "string" ? jsonOrText(value) : value;
  if (Array.isArray(parsed)) return parsed;
  throw failure(
    `for_each.over is not an array: ${quote(asText(value))}`,
    "declare that output as an array, or print a JSON array",
  );
}

function listItems(situation: Situation, { over, max_items = Infinity }: Each): Fact {
  const { graph, at, lookup } = situation;
  const step = graph.steps[at]!.id;
  if (isRef(over) && isVariable(over) && lookup(over) === undefined)
    throw failure(
      `for_each.over names ${refName(over)}, which is not there`,
      "give a list under that name, or correct the path",
    );
  const items = asArray(evaluate(over, (ref) => lookup(ref) ?? ""));
  if (items.length > max_items)
    throw failure(
      `for_each has ${items.length} items, and max_items is ${max_items}`,
      "raise max_items, or list fewer",
    );
  checkRoom(situation, items.length);
  // An item that does not fit fails the step before any other has been paid for.
  for (const [index, item] of items.entries()) copyOfBody(graph, step, index, item);
  return { kind: "group.listed", step, items };
}

function refuseFatal({ graph, state }: Situation, copies: number[]): void {
  const fatal = copies.find((copy) => hasFailedFatally(graph, state, copy));
  if (fatal !== undefined)
    throw failure(`${graph.steps[fatal]!.id} could not start`, "fix what its error names, then resume");
}

function nextOfEach(situation: Situation, each: Each): Fact | undefined {
  const { graph, state, at, open } = situation;
  const step = graph.steps[at]!.id;
  const { items } = state.steps[at]!;
  if (!items) return listItems(situation, each);
  const copies = graph.children.get(at)!;
  const count = Math.min(items.length - copies.length, (each.concurrency ?? Infinity) - open);
  if (count > 0) return { kind: "group.copied", step, first: copies.length, count };
  if (open > 0) return undefined;
  const failed = copies
    .filter((copy) => state.steps[copy]!.status === "failed")
    .map((copy) => graph.steps[copy]!.id);
  refuseFatal(situation, copies);
  const allowed = each.max_failures ?? 0;
  if (failed.length <= allowed) return { kind: "group.finished", step, state: "succeeded" };
  throw failure(
    `${failed.length} of ${items.length} items failed (${someOf(failed)}), and max_failures is ${allowed}`,
    "a resume runs the failed items again",
  );
}

function nextOfLoop(
  situation: Situation,
  { until, max, on_max, give_up, retries, backoff }: Repeat,
): Fact | undefined {
  const { graph, state, at, open, lookup } = situation;
  const step = graph.steps[at]!.id;
  const passes = graph.children.get(at)!;
  if (open > 0) return undefined;
  const used = passes.length - (state.steps[at]!.earlierPasses ?? 0);
  const hasFailed = used > 0 && state.steps[passes.at(-1)!]!.status === "failed";
  if (used > 0 && !retries) refuseFatal(situation, passes.slice(-1));
  const condition = rewrite(until, (leaf) => ("var" in leaf ? passes.length : leaf));
  if (give_up && used > 0 && !hasFailed && holds(give_up.if, lookup))
    throw failure(give_up.error, "a resume gives it one more pass");
  const isDone = used > 0 && !hasFailed && holds(condition, lookup);
  if (isDone || (used >= max && on_max === "continue"))
    return { kind: "group.finished", step, state: "succeeded" };
  if (used >= max) {
    if (retries) throw failure(`all ${max} attempts failed`, "a resume gives it as many again");
    const cause = hasFailed ? "its last pass failed" : `${conditionText(until, graph)} never held`;
    throw failure(`the loop did not end within ${max} passes: ${cause}`, "a resume gives it as many again");
  }
  checkRoom(situation, 1);
  const not_before = backoff && used > 0 ? state.latestAt + backoff * 1000 : undefined;
  return { kind: "group.copied", step, first: passes.length + 1, count: 1, not_before };
}

/** A halt lets the copies that are open end, and no other start. Undefined if it has cut nothing short. */
function cutShort({ graph, state, at, halt }: Situation): Fact | undefined {
  const { id: step } = graph.steps[at]!;
  const copies = graph.children.get(at)!.map((copy) => state.steps[copy]!);
  const { items } = state.steps[at]!;
  const deciding = items ? copies : copies.slice(-1);
  if (!judgesFailures(graph, at) && deciding.some(({ status }) => status === "failed"))
    return { kind: "group.finished", step, state: "failed" };
  if (halt === "not_needed") return { kind: "group.finished", step, state: "succeeded" };
  const isWhole = items?.length === copies.length && copies.every(({ reason }) => reason !== "blocked");
  return isWhole ? undefined : { kind: "group.finished", step, state: "skipped", reason: halt };
}

/** Undefined while it waits for its copies. Throws a Refusal when it fails. */
export function nextOfRepetition(situation: Situation): Fact | undefined {
  const { each, repeat } = repetitionOf(situation.graph.steps[situation.at]!)!;
  if (situation.halt && situation.open > 0) return undefined;
  const ending = situation.halt && cutShort(situation);
  if (ending) return ending;
  return each ? nextOfEach(situation, each) : nextOfLoop(situation, repeat!);
}
