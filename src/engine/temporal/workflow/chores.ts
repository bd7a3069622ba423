import { proxyActivities } from "@temporalio/workflow";
import { type Chores, HEARTBEAT_TIMEOUT_MS } from "../protocol.js";

/** Unlike attempts they cost nothing and change nothing, so Temporal retries them. */
export const chores = proxyActivities<Chores>({
  startToCloseTimeout: "1 hour",
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { maximumInterval: "5 seconds" },
});
