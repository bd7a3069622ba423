import { roleOf } from "../plan/action.js";
import { fallbackChain } from "../plan/fallbacks.js";
import { fallbacksAt } from "../plan/graph.js";
import type { ActionStep } from "../plan/plan.js";
import type { Fact } from "./events.js";
import type { Schedule } from "./schedule.js";

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 15 * 60_000;
/** A Retry-After outside these is a mistake, or one that a timer cannot hold. */
const RETRY_AFTER_MS = { least: 500, most: 7 * 24 * 3600_000 };

/** The role of the step's next attempt, then those that could take over from it. Empty unless it is an agent. */
export function rolesLeft({ graph, state, fallbacks }: Schedule, at: number): string[] {
  const role = roleOf(graph.steps[at] as ActionStep);
  if (role === undefined) return [];
  const { failures, detours = 0 } = state.steps[at]!;
  const chain = fallbackChain(role, fallbacksAt(graph, at, fallbacks));
  return chain.slice(Math.min(failures + detours, chain.length - 1));
}

/** A provider that is limited or down costs no attempt: the fallback takes over, or else the step waits. */
export function afterRateLimit(schedule: Schedule, at: number, now: number): Fact {
  const { attempts } = schedule.state.steps[at]!;
  const { role, retry_after_ms } = attempts.at(-1)!;
  const fact = {
    kind: "step.rate_limited",
    step: schedule.graph.steps[at]!.id,
    attempt: attempts.length,
    role: role!,
  } as const;
  if (rolesLeft(schedule, at).length > 1) return { ...fact, falls_back: true, not_before: now };
  const inARow =
    attempts.length -
    1 -
    attempts.findLastIndex((each) => each.paused !== "rate_limit" || each.role !== role);
  const asked =
    retry_after_ms === undefined
      ? undefined
      : Math.min(Math.max(retry_after_ms, RETRY_AFTER_MS.least), RETRY_AFTER_MS.most);
  return {
    ...fact,
    falls_back: false,
    not_before: now + (asked ?? Math.min(FIRST_WAIT_MS * 2 ** (inARow - 1), LONGEST_WAIT_MS)),
  };
}
