import { isDeepStrictEqual } from "node:util";
import type { Usage } from "../plan/usage.js";
import type { AgentRequest } from "./agent.js";

/** More than a model sends in one attempt. Past it, the journal gets one total a second, and the last with the reply. */
const MOST_RECORDED_AT_ONCE = 1000;
const PAUSE_MS = 1000;

/** Records a total only when it has changed: agents repeat theirs, and each record is a write to disk. */
export function usageRecorder(request: Pick<AgentRequest, "recordUsage">): (total?: Usage) => void {
  let recorded: Usage | undefined;
  let [count, recordedAt] = [0, 0];
  return (total) => {
    if (count >= MOST_RECORDED_AT_ONCE && Date.now() - recordedAt < PAUSE_MS) return;
    if (!total || isDeepStrictEqual(total, recorded)) return;
    [recorded, count, recordedAt] = [total, count + 1, Date.now()];
    request.recordUsage(total);
  };
}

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
