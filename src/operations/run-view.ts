/** Keeps a format's own records of a task up with its journal. */
import { viewOf } from "../formats/workflow.js";
import type { Happening } from "../formats/yaml/lowering.js";
import { outputsOf } from "../plan/attempt.js";
import { isAction } from "../plan/plan.js";
import { messageOf } from "../plan/refusal.js";
import type { Event } from "../scheduler/events.js";
import type { Store } from "../store/store.js";
import { folderOf, type StoredTask } from "../store/stored-task.js";
import { traceOf } from "./evidence.js";

function happeningOf(store: Store, { row, graph, state }: StoredTask, event: Event): Happening | undefined {
  const { at } = event;
  if (event.kind === "task.finished")
    return { at, kind: "ended", succeeded: event.status === "succeeded", reason: event.reason };
  if (event.kind === "task.cancelled") return { at, kind: "ended", succeeded: false, reason: "cancelled" };
  const position = "step" in event ? graph.position.get(event.step ?? "") : undefined;
  const step = graph.steps[position ?? -1];
  if (!step || !isAction(step)) return undefined;
  switch (event.kind) {
    case "step.started":
    case "step.retry":
      return { at, step, kind: event.kind === "step.retry" ? "retried" : "started", attempt: event.attempt };
    case "step.checkpoint":
      return event.compacted && { at, step, kind: "compacted", ...event.compacted };
    case "step.set":
      return { at, step, kind: "set", values: event.values };
    case "step.finished": {
      const attempt = state.steps[position!]!.attempts[event.attempt - 1]!;
      return {
        at,
        step,
        kind: "finished",
        attempt,
        outputs: outputsOf(attempt, store.blobs),
        reply: attempt.answer && store.blobs.get(attempt.answer),
        trace: traceOf(store, row.id, step.id, attempt),
      };
    }
    default:
      return undefined;
  }
}

/** Writes them up to where the journal stands, and returns what takes each later event. A failure is only a warning. */
export async function followTask(
  store: Store,
  task: StoredTask,
  warnings: string[],
): Promise<((event: Event) => void) | undefined> {
  const { row, graph, submission } = task;
  const view = submission.format && (await viewOf(submission.format));
  if (!view) return undefined;
  let take: ReturnType<typeof view> | undefined;
  let isBroken = false;
  const follow = (event: Event): void => {
    try {
      if (isBroken) return;
      take ??= view({
        id: row.id,
        name: row.template,
        created: row.created,
        folder: folderOf(store, task)!,
        inputs: graph.plan.inputs,
      });
      const happening = happeningOf(store, task, event);
      if (happening) take(happening);
    } catch (error) {
      isBroken = true;
      warnings.push(
        `the run's folder could not be written: ${messageOf(error)}; \`horde inspect\` has all that it would hold`,
      );
    }
  };
  for (const event of store.journal(row).read(0)) follow(event);
  return follow;
}
