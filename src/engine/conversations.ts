import type { PlanGraph } from "../plan/graph.js";
import { isAction, type Step } from "../plan/plan.js";
import type { TaskState } from "../scheduler/state.js";

const sessionOf = (step: Step): unknown => (isAction(step) ? step.do.with.session : undefined);

/** The conversation of the last attempt that succeeded in the session of the step at `at`. */
export function latestConversation(graph: PlanGraph, state: TaskState, at: number): string | undefined {
  const key = sessionOf(graph.steps[at]!);
  if (key === undefined) return undefined;
  const succeeded = graph.steps
    .flatMap((step, position) => (sessionOf(step) === key ? state.steps[position]!.attempts : []))
    .filter((attempt) => attempt.state === "succeeded" && attempt.conversation);
  // Reused attempts can finish within one millisecond, so time alone does not tell which came last.
  const continued = new Set(succeeded.map((attempt) => attempt.continued));
  return succeeded
    .filter(({ conversation }) => !continued.has(conversation))
    .sort((a, b) => a.finished! - b.finished!)
    .at(-1)?.conversation;
}
