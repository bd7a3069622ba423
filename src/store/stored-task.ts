import { graphOf, type PlanGraph } from "../plan/graph.js";
import { parsePlan } from "../plan/parse.js";
import { applyEvent, initialState, type TaskState } from "../scheduler/state.js";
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

/** Applies the events that were journalled since the task was read. */
export function catchUp(store: Store, task: StoredTask): void {
  for (const { seq, ...event } of store.journal(task.row).read(task.seq)) {
    applyEvent(task.graph, task.state, event);
    task.seq = seq;
  }
}

/** A task as its pinned plan and its journal have it. The template files play no part. */
export function loadTask(
  store: Store,
  row: TaskRow,
  graph = graphOf(parsePlan(store.blobs.get(row.plan_hash))),
): StoredTask {
  const task = { row, submission: JSON.parse(row.submission), graph, state: initialState(graph), seq: 0 };
  catchUp(store, task);
  return task;
}
