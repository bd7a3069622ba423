import { isDeepStrictEqual } from "node:util";
import type { Usage } from "../plan/usage.js";
import type { AgentRequest } from "./agent.js";

/** Records a total only when it has changed: agents repeat theirs, and each record is a write to disk. */
export function usageRecorder(request: Pick<AgentRequest, "recordUsage">): (total?: Usage) => void {
  let recorded: Usage | undefined;
  return (total) => {
    if (!total || isDeepStrictEqual(total, recorded)) return;
    recorded = total;
    request.recordUsage(total);
  };
}
