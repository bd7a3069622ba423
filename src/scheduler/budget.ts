import { BUDGET_UNITS } from "../plan/budget.js";
import { tokensIn, type Usage } from "../plan/usage.js";
import type { TaskState } from "./state.js";

const MINUTE_MS = 60_000;

/** Counts an attempt's new total in place of its last one. */
export function charge(state: TaskState, before: Usage = {}, after: Usage = before): void {
  const { spent, latestAt: at } = state;
  const tokens = tokensIn(after) - tokensIn(before);
  spent.tokens += tokens;
  spent.usd += (after.cost_usd ?? 0) - (before.cost_usd ?? 0);
  if (tokens > 0)
    state.recentTokens &&= [...state.recentTokens.filter((use) => use.at + MINUTE_MS > at), { at, tokens }];
}

/** When the tokens of the last minute will be below `limit`. */
export function minuteClearsAt({ recentTokens = [] }: TaskState, limit = Infinity): number {
  let sum = 0;
  const tipping = recentTokens.findLast(({ tokens }) => {
    sum += tokens;
    return sum >= limit;
  });
  return tipping ? tipping.at + MINUTE_MS : 0;
}

/** Says which budget is used up, if one is. */
export function exhaustedBudget(state: TaskState, now: number): string | undefined {
  const sinceLatest = state.active > 0 ? Math.max(0, now - state.latestAt) / 1000 : 0;
  const spent = { ...state.spent, seconds: state.spent.seconds + sinceLatest };
  // Sums of cents are not exact in binary.
  const unit = BUDGET_UNITS.find((each) => spent[each] + 1e-9 >= (state.budget[each] ?? Infinity));
  return unit && `its ${unit} budget is used up (${Number(spent[unit].toFixed(4))} of ${state.budget[unit]})`;
}
