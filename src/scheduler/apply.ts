import { placeOf } from "../plan/action.js";
import type { AttemptId } from "../plan/attempt.js";
import { addCopy } from "../plan/copies.js";
import type { PlanGraph } from "../plan/graph.js";
import type { ActionStep } from "../plan/plan.js";
import { failure } from "../plan/refusal.js";
import { addUndo, canBeUndone, undoOf } from "../plan/undo.js";
import { charge } from "./budget.js";
import type { Event } from "./events.js";
import { applyExchange } from "./exchange.js";
import { hasEnded, isTerminal, newStep, type StepState, type TaskState } from "./state.js";
import { variablesAround } from "./variables.js";

function finishAttempt(
  graph: PlanGraph,
  state: TaskState,
  event: Extract<Event, { kind: "step.finished" }>,
): void {
  const { kind: _, timing: __, at, step: id, attempt, ...report } = event;
  const position = graph.position.get(id)!;
  const step = state.steps[position]!;
  if (step.status === "running") state.active--;
  charge(state, step.attempts[attempt - 1]!.usage, report.usage);
  const { base, commit, integrated_head } = Object.assign(step.attempts[attempt - 1]!, report, {
    finished: at,
  });
  const wasStopped = report.state === "interrupted" || report.state === "cancelled";
  step.status = report.state === "interrupted" ? "pending" : report.state;
  if (report.state === "failed") step.failures++;
  if (report.state === "succeeded" && canBeUndone(graph.steps[position]!)) {
    step.order = state.undoable ?? 0;
    state.undoable = step.order + 1;
  }
  if (report.left_out) state.leftOut = report.left_out;
  if (base && placeOf(graph.steps[position] as ActionStep) === "shared") {
    state.sharedEdits = wasStopped && commit && !integrated_head ? { base, commit } : undefined;
  }
  const isRunning = (other: AttemptId): boolean =>
    state.steps[graph.position.get(other.step)!]!.attempts[other.attempt - 1]!.state === "running";
  state.landings = state.landings.filter((landing) => landing.attempts.some(isRunning));
}

function cancelOpenSteps(state: TaskState, now: number): void {
  // A resume asks again. Answers that were given still hold.
  for (const question of state.questions) question.withdrawn ||= question.answer === undefined;
  for (const step of state.steps) {
    if (step.status === "waiting")
      Object.assign(step.attempts.at(-1)!, { state: "cancelled", finished: now });
    if (!hasEnded(step)) step.status = "cancelled";
  }
}

/** Folds one event into the state. In place: a copy per event would cost time with the size of the plan. */
export function applyEvent(graph: PlanGraph, state: TaskState, event: Event): void {
  const stepOf = (id: string): StepState => state.steps[graph.position.get(id)!]!;
  if (event.kind !== "task.submitted" && event.kind !== "task.resumed" && state.status === "running") {
    const passed = Math.max(0, event.at - state.latestAt);
    state.elapsedMs += passed;
    if (state.active > 0) state.spent.seconds += passed / 1000;
  }
  state.latestAt = event.at;
  switch (event.kind) {
    case "task.submitted":
      [state.planHash, state.head, state.submittedAt] = [event.plan_hash, event.base, event.at];
      break;
    case "task.resumed":
      if (event.head !== state.head) state.adoptedAt ??= event.at;
      [state.status, state.reason, state.head] = ["running", undefined, event.head];
      state.isRollingBack = undefined;
      if (event.automatic) state.recoveries++;
      for (const step of (event.kept ?? []).map(stepOf))
        Object.assign(step, { kept: { status: step.status, error: step.error }, status: "pending" });
      for (const at of event.reopened.map((id) => graph.position.get(id)!)) {
        const step = state.steps[at]!;
        if (step.error !== undefined) step.earlierPasses = graph.children.get(at)?.length;
        // A cancelled step goes on with the attempts that it had left.
        if (step.status !== "cancelled") [step.failures, step.detours] = [0, undefined];
        [step.status, step.reason, step.error] = ["pending", undefined, undefined];
      }
      break;
    case "task.rolling_back":
      [state.status, state.isRollingBack] = ["running", true];
      break;
    case "step.undoing": {
      stepOf(event.step).undone ??= { group: event.group };
      const at = addUndo(graph, event.step, event.with, event.apart ?? false);
      state.steps[at] = { ...newStep(), attempts: state.steps[at]?.attempts ?? [] };
      break;
    }
    case "step.kept":
      Object.assign(stepOf(event.step), stepOf(event.step).kept, { kept: undefined });
      break;
    case "task.interrupted":
    case "task.waiting":
      [state.status, state.reason] = [
        event.kind === "task.waiting" ? "waiting" : "interrupted",
        event.reason,
      ];
      break;
    case "task.cancelled":
      [state.status, state.reason] = ["cancelled", undefined];
      cancelOpenSteps(state, event.at);
      break;
    case "budget.raised":
      Object.assign(state.budget, event.budget);
      break;
    case "claims.changed":
      for (const [id, paths] of event.held) stepOf(id).held = paths;
      break;
    case "workflow.revised":
    case "workflow.proposed": {
      const { plan_hash, added, step, proposal } = event;
      [state.planHash, state.revisions] = [plan_hash, state.revisions + 1];
      for (const id of added) state.steps[graph.position.get(id)!] = newStep();
      if (step !== undefined)
        stepOf(step).proposals = [...(stepOf(step).proposals ?? []), { proposal: proposal!, added }];
      if (isTerminal(state.status)) [state.status, state.reason] = ["interrupted", "steps were added"];
      break;
    }
    case "question.asked":
      if (event.sort === "approval") {
        stepOf(event.step!).status = "waiting";
        state.active--;
      }
      applyExchange(state, event);
      break;
    case "question.answered":
    case "message.sent":
    case "message.acknowledged":
    case "artifact.stored":
      applyExchange(state, event);
      break;
    case "step.rate_limited": {
      const step = Object.assign(stepOf(event.step), { notBefore: event.not_before });
      if (event.falls_back) step.detours = (step.detours ?? 0) + 1;
      break;
    }
    case "task.finished":
      [state.status, state.reason] = [event.status, event.reason];
      if (event.status === "failed") cancelOpenSteps(state, event.at);
      break;
    case "task.exiting":
      state.exit = { error: event.error };
      break;
    case "workspace.prepared": {
      const { path, branch, repo, base, sort } = event;
      state.workspace = { path, sort, repo, branch, base };
      state.variables.workspace = { map: { path, kind: sort, repo, branch } };
      break;
    }
    case "workspace.saved":
      Object.assign(state.workspace!, { saved: event.saved, removed: event.removed });
      break;
    case "step.set":
      stepOf(event.step).set = event.values;
      Object.assign(variablesAround(graph, state, graph.position.get(event.step)!), event.values);
      break;
    case "group.started":
      // A group that was to be kept runs after all if a resume has opened steps inside it.
      Object.assign(stepOf(event.step), {
        status: "running",
        kept: undefined,
        startedAfterMs: state.elapsedMs,
      });
      break;
    case "group.finished":
      Object.assign(stepOf(event.step), { status: event.state, reason: event.reason, error: event.error });
      break;
    case "step.failed":
      Object.assign(stepOf(event.step), { status: "failed", error: event.error });
      break;
    case "group.listed":
      stepOf(event.step).items = event.items;
      break;
    case "group.copied":
      for (let index = event.first; index < event.first + event.count; index++) {
        const { items } = stepOf(event.step);
        addCopy(graph, event.step, index, items ? items[index]! : index);
      }
      while (state.steps.length < graph.steps.length) state.steps.push(newStep());
      if (event.not_before) stepOf(`${event.step}[${event.first}]`).notBefore = event.not_before;
      break;
    case "step.skipped":
      Object.assign(stepOf(event.step), { status: "skipped", reason: event.reason });
      break;
    case "step.started": {
      const { attempt: number, role, plan_hash, at: started } = event;
      const step = Object.assign(stepOf(event.step), { status: "running", notBefore: undefined });
      // Once the step runs again, an undo of it that failed has nothing left to do.
      const undo = step.undone && stepOf(undoOf(event.step));
      if (undo?.status === "failed") Object.assign(undo, { status: "skipped", reason: "not_needed" });
      step.undone = undefined;
      state.active++;
      step.attempts.push({ number, state: "running", role, plan_hash, started });
      break;
    }
    case "step.checkpoint": {
      const { kind: _, at: __, step, attempt, ...checkpoint } = event;
      charge(state, stepOf(step).attempts[attempt - 1]!.usage, checkpoint.usage);
      Object.assign(stepOf(step).attempts[attempt - 1]!, checkpoint);
      break;
    }
    case "step.finished":
      finishAttempt(graph, state, event);
      break;
    case "step.retry":
      Object.assign(stepOf(event.step), { status: "pending", notBefore: event.not_before });
      break;
    case "integration.started": {
      const { work, commit, attempts } = event;
      state.landings = [
        ...state.landings.filter((landing) => landing.work !== work),
        { work, commit, attempts },
      ];
      break;
    }
    case "integration.succeeded":
      // A landing that a resume finished may stand on commits that a person added.
      if (state.status === "interrupted" && event.parent !== undefined && event.parent !== state.head)
        state.adoptedAt ??= event.at;
      state.head = event.commit;
      break;
    case "integration.conflict":
    case "executor.escalated":
    case "step.budget_exhausted":
      break;
    default:
      throw failure(
        `the journal holds a "${(event as Event).kind}" event, which this version does not know`,
        "upgrade horde",
      );
  }
}
