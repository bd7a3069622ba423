import type { Executor } from "../settings/executor.js";
import type { Unmet } from "./agent.js";

/** For an agent that reports no cost: a cap that would be ignored is worse than a refusal. */
export function unenforceableCap(executor: Executor): Unmet | undefined {
  if (executor.max_api_cost_usd === undefined) return undefined;
  return {
    message: `role "${executor.role}" has max_api_cost_usd, which a provider of kind "${executor.kind}" cannot enforce`,
    hint: "remove it and bound the step with timeout_seconds, or use a claude provider",
  };
}
