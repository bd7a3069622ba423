import { join, resolve } from "node:path";
import type { Blobs } from "../plan/attempt.js";
import { adoptPlan, runGraphOf } from "../plan/copies.js";
import type { PlanGraph } from "../plan/graph.js";
import { parsePlan } from "../plan/parse.js";
import { applyEvent } from "../scheduler/apply.js";
import type { Event } from "../scheduler/events.js";
import { initialState, newStep, type TaskState } from "../scheduler/state.js";
import type { Store, TaskRow } from "./store.js";
import type { Submission } from "./task-row.js";

export type { Submission };

export interface StoredTask {
  row: TaskRow;
  submission: Submission;
  graph: PlanGraph;
  state: TaskState;
  /** The last event that `state` includes. */
  seq: number;
}

export function replay({ graph, state }: StoredTask, events: readonly Event[], blobs: Blobs): void {
  // Steps are only ever appended, so the latest plan serves for all events before it.
  const revision = events.findLast((event) => "added" in event);
  if (revision && !graph.position.has(revision.added[0]!))
    adoptPlan(graph, parsePlan(blobs.get(revision.plan_hash)));
  while (state.steps.length < graph.steps.length) state.steps.push(newStep());
  for (const event of events) applyEvent(graph, state, event);
}

/** Applies the events that were journalled since the task was read. */
export function catchUp(store: Store, task: StoredTask): void {
  const events = store.journal(task.row).read(task.seq);
  replay(
    task,
    events.map(({ seq: _, ...event }) => event),
    store.blobs,
  );
  task.seq = events.at(-1)?.seq ?? task.seq;
}

/** A task as its pinned plan and its journal have it. The template files play no part. */
export function loadTask(
  store: Store,
  row: TaskRow,
  plan = parsePlan(store.blobs.get(row.plan_hash)),
): StoredTask {
  const graph = runGraphOf(plan);
  const task = { row, submission: JSON.parse(row.submission), graph, state: initialState(graph), seq: 0 };
  catchUp(store, task);
  return task;
}

/** Where a task without a branch works. */
export function folderOf(store: Store, { row, graph: { plan }, submission }: StoredTask): string | undefined {
  if (plan.folder === undefined) return undefined;
  return plan.workspace
    ? join(store.taskFolder(row.id), "workspace")
    : resolve(submission.origin!, plan.folder);
}
