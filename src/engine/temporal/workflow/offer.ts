import {
  ActivityFailure,
  type CancellationScope,
  isCancellation,
  proxyActivities,
  TimeoutFailure,
} from "@temporalio/workflow";
import { type Activities, HEARTBEAT_TIMEOUT_MS, type Outcome, open, type Ticket } from "../protocol.js";

/** A timeout that fires later than this was held up by the server, so it says nothing about the worker. */
const LATE_MS = 2500;

export type Silence =
  /** The worker stopped its heartbeats, or the activity was cancelled or failed. */
  | { kind: "broken"; wasOutage: boolean }
  /** The one worker that it was for gave no sign of life. */
  | { kind: "unheard"; wasOutage: boolean };

/** One activity for an attempt. Temporal never retries it: what a second one costs is for the scheduler to say. */
export async function offer(
  ticket: Ticket,
  taskQueue: string,
  patienceMs: number | undefined,
  scope: CancellationScope,
): Promise<Outcome | Silence> {
  const offered = Date.now();
  const { attempt } = proxyActivities<Activities>({
    taskQueue,
    scheduleToStartTimeout: patienceMs,
    startToCloseTimeout: "365 days",
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { maximumAttempts: 1 },
    cancellationType: "WAIT_CANCELLATION_COMPLETED",
  });
  try {
    return await scope.run(() => attempt(open(ticket)));
  } catch (error) {
    if (!(error instanceof ActivityFailure || isCancellation(error))) throw error;
    const { cause } = error as Error;
    if (!(cause instanceof TimeoutFailure)) return { kind: "broken", wasOutage: false };
    const isLate = (due: number): boolean => Date.now() > due + LATE_MS;
    if (cause.timeoutType === "SCHEDULE_TO_START")
      return { kind: "unheard", wasOutage: isLate(offered + patienceMs!) };
    const lastBeat = cause.lastHeartbeatDetails as number | undefined;
    // The polls of a machine that has lost power stay open, and swallow what is sent to it.
    const kind = lastBeat === undefined && patienceMs !== undefined ? "unheard" : "broken";
    return { kind, wasOutage: isLate((lastBeat ?? offered) + HEARTBEAT_TIMEOUT_MS) };
  }
}
