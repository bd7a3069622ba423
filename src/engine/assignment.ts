import { outputsOf } from "../plan/attempt.js";
import { repetitionOf, writtenName } from "../plan/copies.js";
import { asText } from "../plan/expr.js";
import { type PlanGraph, passBefore, withDescendants, withEnclosing } from "../plan/graph.js";
import { type ActionStep, type GroupStep, isAction, type Need } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import { exhaustedBudget } from "../scheduler/budget.js";
import { decidingAttempt, readOutput } from "../scheduler/outputs.js";
import type { Assignment, Colleagues, NeedReport } from "../steps/context.js";
import { latestConversation } from "./conversations.js";
import type { Desk } from "./desk.js";

/** The needs that a step is told about. The first steps of an inclusion have the inclusion's needs. */
export function toldNeeds(graph: PlanGraph, at: number): { need: Need; actions: number[] }[] {
  const holder = withEnclosing(graph, at).find((node) => graph.needs[node]!.length > 0) ?? at;
  // Every step of a loop is also told how the pass before went.
  const passes = withEnclosing(graph, at).flatMap((node) => passBefore(graph, node) ?? []);
  return [
    ...(graph.steps[holder]!.needs ?? []),
    ...passes.map((pass): Need => ({ step: graph.steps[pass]!.id })),
  ].map((need) => ({
    need,
    actions: withDescendants(graph, graph.position.get(need.step)!).filter((node) =>
      isAction(graph.steps[node]!),
    ),
  }));
}

function isOfEarlierPass(graph: PlanGraph, at: number): boolean {
  return withEnclosing(graph, at).some((node) => {
    const group = graph.parent[node];
    if (group === undefined || !repetitionOf(graph.steps[group]!)?.repeat) return false;
    return graph.children.get(group)!.at(-1) !== node;
  });
}

function needReports({ schedule: { graph }, state, context }: Desk, at: number): NeedReport[] {
  const actions = toldNeeds(graph, at).flatMap((told) => told.actions);
  // A prompt shows only so many, and a loop's earlier passes must not push out its last.
  const earlier = new Set(actions.filter((node) => isOfEarlierPass(graph, node)));
  return [...actions.filter((node) => !earlier.has(node)), ...earlier].map((node) => {
    const step = state.steps[node]!;
    const attempt = decidingAttempt(step);
    const report = { step: graph.steps[node]!.id, state: step.status, error: attempt?.error };
    // Read only if it is shown: a step may have thousands of needs, each with megabytes of output.
    return Object.defineProperty(report as NeedReport, "result", {
      get: () => {
        const start = attempt ? asText(outputsOf(attempt, context.blobs).result ?? "") : "";
        return attempt?.overflowed?.includes("result")
          ? `${start}\n[... the rest, over 8 MiB, is left out]`
          : start;
      },
    });
  });
}

function overrunOf({ schedule, state }: Desk, orReached = false): string | undefined {
  const { tokens: most = Infinity } = state.budget;
  const { tokens } = state.spent;
  if (!schedule.graph.plan.overrun || tokens < most + Number(!orReached)) return undefined;
  return `the task's budget is used up (${tokens} of ${most} tokens); raise it with \`horde resume --budget-tokens\``;
}

function timeLeftFor({ schedule: { graph }, state }: Desk, at: number): ReturnType<Assignment["timeLeft"]> {
  const limits = withEnclosing(graph, at)
    .slice(1)
    .flatMap((node) => {
      const group = graph.steps[node] as GroupStep;
      const { timeout } = group.do.group;
      if (timeout === undefined) return [];
      const spentMs = state.elapsedMs + Date.now() - state.latestAt - state.steps[node]!.startedAfterMs!;
      const error = `${quote(writtenName(group.id))} timed out after ${timeout} s; raise its timeout if it needs longer`;
      return { seconds: timeout - spentMs / 1000, error };
    });
  return limits.sort((a, b) => a.seconds - b.seconds)[0];
}

/** What the step runner needs to run the latest attempt of the step at `at`. */
export function assignmentFor(
  desk: Desk,
  at: number,
  slot: number,
  colleagues: Colleagues,
  cleanUps: (() => void)[],
): Assignment {
  const { graph } = desk.schedule;
  const step = graph.steps[at] as ActionStep;
  const { attempts } = desk.state.steps[at]!;
  return {
    step,
    attempts,
    slot,
    read: (ref) => readOutput(graph, desk.state, ref, desk.schedule.load, at),
    colleagues,
    isOutOfBudget: () => !graph.plan.overrun && exhaustedBudget(desk.state, Date.now()) !== undefined,
    overrun: (orReached) => overrunOf(desk, orReached),
    timeLeft: () => timeLeftFor(desk, at),
    noteIdle: () => desk.note({ kind: "step.budget_exhausted", step: step.id, attempt: attempts.length }),
    needs: () => needReports(desk, at),
    conversation: () => latestConversation(graph, desk.state, at),
    checkpoint: (checkpoint) =>
      desk.note({ kind: "step.checkpoint", step: step.id, attempt: attempts.length, ...checkpoint }),
    afterEnd: (cleanUp) => cleanUps.push(cleanUp),
  };
}
