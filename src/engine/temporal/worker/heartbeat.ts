import { Context } from "@temporalio/activity";
import { open } from "../protocol.js";

/** A cancel comes with the answer to a heartbeat. */
export const HEARTBEAT_MS = 1000;

/** Each beat has its time, by which the workflow tells an outage of the server from the death of a worker. */
export async function beating<T>(work: () => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(open(Date.now())), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
