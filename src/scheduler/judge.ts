import { holds, type Lookup } from "../plan/condition.js";
import { repetitionOf } from "../plan/copies.js";
import { asText, evaluate } from "../plan/expr.js";
import { withDescendants } from "../plan/graph.js";
import { type GroupStep, isAction } from "../plan/plan.js";
import { messageOf, Refusal } from "../plan/refusal.js";
import { undoOf } from "../plan/undo.js";
import { conclude } from "./conclude.js";
import type { Fact, SkipReason } from "./events.js";
import { haltReason } from "./halt.js";
import { lookUp, readOutput } from "./outputs.js";
import { nextOfRepetition } from "./repetition.js";
import { undoing, undosOwed } from "./rollback.js";
import { groupOutcome, skipReason } from "./rules.js";
import { type Emit, makeReady, release, type Schedule, stepEnded, takeInNewSteps } from "./schedule.js";

/** Ends the step without running it, and skips what it holds. */
export function passOver(schedule: Schedule, at: number, reason: SkipReason, emit: Emit): void {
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
    haltReason(schedule, at) ??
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
export function rollBack(schedule: Schedule, group: number | undefined, emit: Emit): boolean {
  const { graph, state } = schedule;
  if (!state.undoable) return false;
  const isListed = group === undefined && schedule.owed.length > 0;
  const owed = isListed ? schedule.owed : undosOwed(graph, state, group);
  if (owed === "wait") return true;
  if (group === undefined) schedule.owed = owed;
  const next = owed.pop();
  if (next === undefined) return false;
  const known = graph.position.get(undoOf(graph.steps[next]!.id));
  emit(undoing(graph, state, next, group, (ref) => readOutput(graph, state, ref, schedule.load, next)));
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
  if (repetitionOf(step))
    next = nextOfRepetition({ graph, state, at, open, lookup, halt: haltReason(schedule, at) });
  else if (open === 0) {
    next = { kind: "group.finished", step: step.id, ...groupOutcome(graph, state, at) };
    const { rollback } = (step as GroupStep).do.group;
    if (rollback && next.state === "failed") next.error = asText(evaluate(rollback, lookup));
  }
  if (!next) return;
  if (next.kind === "group.finished" && next.state === "failed" && rollBack(schedule, at, emit)) return;
  emit(next);
  takeInNewSteps(schedule);
  if (next.kind !== "group.finished") return void schedule.due.push(at);
  conclude(schedule, at, emit);
  stepEnded(schedule, at);
}

export function judge(schedule: Schedule, at: number, emit: Emit): void {
  const { graph, state, load } = schedule;
  const { status } = state.steps[at]!;
  const isGroup = graph.children.has(at);
  const lookup: Lookup = (ref) => lookUp(graph, state, ref, load, at);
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
