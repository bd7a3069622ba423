import type { Usage } from "../plan/usage.js";

/** A fork's own share: the CLIs count on from the total of the conversation that was forked. */
export function usageSince(inherited: Usage | undefined, total: Usage | undefined): Usage | undefined {
  if (!inherited || !total) return total;
  // Counters that have gone down started again from zero.
  if ((total.input_tokens ?? 0) < (inherited.input_tokens ?? 0)) return total;
  const share: Usage = {};
  for (const key of Object.keys(total) as (keyof Usage)[]) {
    if (total[key] !== undefined) share[key] = Math.max(0, total[key] - (inherited[key] ?? 0));
  }
  return share;
}
