import { BUDGET_UNITS } from "../plan/budget.js";
import type { Usage } from "../plan/usage.js";
import type { TaskState } from "./state.js";

/** Counts an attempt's new total in place of its last one. */
export function charge({ spent }: TaskState, before: Usage = {}, after: Usage = before): void {
  const tokens = ({ input_tokens = 0, output_tokens = 0 }: Usage): number => input_tokens + output_tokens;
  spent.tokens += tokens(after) - tokens(before);
  spent.usd += (after.cost_usd ?? 0) - (before.cost_usd ?? 0);
}

/** Says which budget is used up, if one is. */
export function exhaustedBudget(state: TaskState, now: number): string | undefined {
  const sinceLatest = state.active > 0 ? Math.max(0, now - state.latestAt) / 1000 : 0;
  const spent = { ...state.spent, seconds: state.spent.seconds + sinceLatest };
  // Sums of cents are not exact in binary.
  const unit = BUDGET_UNITS.find((each) => spent[each] + 1e-9 >= (state.budget[each] ?? Infinity));
  return unit && `its ${unit} budget is used up (${Number(spent[unit].toFixed(4))} of ${state.budget[unit]})`;
}
