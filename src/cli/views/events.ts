import type { TaskEvent } from "../../operations/events.js";
import { brief, duration, plain } from "../terminal.js";
import { shortId } from "./states.js";

const REASON_WIDTH = 200;

/** An event in words, on one line. Bookkeeping that says nothing to a person gives undefined. */
export function describeEvent(event: TaskEvent): string | undefined {
  const words = wordsFor(event);
  return words && plain(words).replaceAll("\n", " ");
}

function wordsFor({ kind, data }: TaskEvent): string | undefined {
  const step = ("step" in data && data.step) || "";
  switch (kind) {
    case "step.started":
      return `${step}: started${data.role ? ` as ${data.role}` : ""}${data.attempt > 1 ? `, attempt ${data.attempt}` : ""}`;
    case "step.checkpoint":
      if (data.worker) return `${step}: runs on ${data.worker}`;
      if (data.compacted)
        return `${step}: compacted its conversation from ${data.compacted.before} to ${data.compacted.after} tokens`;
      return data.rerun_reason && `${step}: runs again, as ${data.rerun_reason}`;
    case "step.finished": {
      if (data.reused_from) return `${step}: reused from task ${shortId(data.reused_from)}`;
      const reason = data.error === undefined ? "" : `: ${brief(data.error, REASON_WIDTH)}`;
      return `${step}: ${data.state} after ${duration(data.timing?.latency_ms ?? 0)}${reason}`;
    }
    case "step.skipped":
      return `${step}: skipped, ${data.reason.replace("_", " ")}`;
    case "executor.escalated":
      return `${step}: falls back from ${data.from} to ${data.to}`;
    case "step.rate_limited": {
      const next = data.falls_back
        ? "its fallback takes over"
        : `waiting until ${clockTime(data.not_before / 1000)}`;
      return `${step}: the provider of ${data.role} is rate limited or down; ${next}, at no cost in attempts`;
    }
    case "question.asked":
      return `${step || "task"}: ${data.sort === "question" ? `asks ${data.id}` : "needs approval"}: ${brief(data.text, REASON_WIDTH)}`;
    case "question.answered":
      return `${data.id}: answered by ${data.by}`;
    case "workflow.proposed":
    case "workflow.revised":
      return `${step || "a person"} added ${brief(data.added.join(", "), REASON_WIDTH)}; the plan is now ${data.plan_hash.slice(0, 19)}`;
    case "task.waiting":
      return `task waits: ${data.reason}`;
    case "task.exiting":
      return data.error ? `task stops: ${data.error}` : `${step}: ends the task`;
    case "step.failed":
    case "group.finished":
      return data.error && `${step}: failed: ${brief(data.error, REASON_WIDTH)}`;
    case "task.finished":
      return `task ${data.status}`;
    case "task.interrupted":
      return `task interrupted: ${data.reason}`;
    case "task.submitted":
    case "task.resumed":
    case "task.cancelled":
      return kind.replace(".", " ");
    default:
      return undefined;
  }
}

export function clockTime(unixSeconds: number): string {
  return new Date(unixSeconds * 1000).toTimeString().slice(0, 8);
}
