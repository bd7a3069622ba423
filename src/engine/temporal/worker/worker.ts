import { setTimeout as sleep } from "node:timers/promises";
import {
  bundleWorkflowCode,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from "@temporalio/worker";
import { startOf } from "../../../plan/attempt.js";
import { queues } from "../protocol.js";
import { choresOf } from "./chores.js";
import { HEARTBEAT_MS } from "./heartbeat.js";
import { Host, type HostOptions } from "./host.js";
import { stopLeftAgents, sweep } from "./housekeeping.js";
import { Jobs } from "./jobs.js";

const TEND_MS = 500;
const SWEEP_MS = 30_000;
/** More than a task may run at once. Only as many as the worker has slots are running; the others wait there. */
const OWN_QUEUE_TASKS = 2000;
const LONGEST_CAUSE = 500;
/** A server that is away never takes the last words of a worker. */
const SHUTDOWN_MS = 5000;
const UNUSED = { type: "fixed-size", numSlots: 2 } as const;

let isRuntimeSetUp = false;

/** Signals are horde's to handle, and it says itself when the server is away. */
function setUpRuntime({ say }: HostOptions): void {
  if (isRuntimeSetUp) return;
  isRuntimeSetUp = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ level, message, meta }) => {
      const cause = meta?.failure ?? meta?.error;
      if (level === "ERROR" || meta?.failure)
        say(`warning: ${message}${cause ? `: ${startOf(String(cause), LONGEST_CAUSE)}` : ""}`);
    }),
    telemetryOptions: { logging: { filter: { core: "WARN", other: "ERROR" }, forward: {} } },
  });
}

/** One of Temporal's workers for each queue. */
async function pollersOf(host: Host, jobs: Jobs, connection: NativeConnection): Promise<Worker[]> {
  const { name, project, roles, settings, server, workflowsPath } = host.options;
  const queue = queues(project);
  const common = {
    connection,
    namespace: server.access.namespace,
    identity: name,
    dataConverter: host.converter,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    maxConcurrentActivityTaskPolls: 2,
    activities: { attempt: jobs.attempt },
  };
  const shared = [...(settings.allow_commands ? [undefined] : []), ...roles].map(queue.steps).map(
    (taskQueue): WorkerOptions => ({
      ...common,
      taskQueue,
      tuner: {
        activityTaskSlotSupplier: jobs.slots.supplierFor(taskQueue),
        workflowTaskSlotSupplier: UNUSED,
        localActivityTaskSlotSupplier: UNUSED,
        nexusTaskSlotSupplier: UNUSED,
      },
    }),
  );
  const control: WorkerOptions = {
    ...common,
    taskQueue: queue.control,
    activities: choresOf(host, jobs.guests),
    workflowBundle: await bundleWorkflowCode({ workflowsPath, logger: Runtime.instance().logger }),
    maxCachedWorkflows: 100,
    stickyQueueScheduleToStartTimeout: "2 seconds",
  };
  const own = {
    ...common,
    taskQueue: queue.worker(name),
    maxConcurrentActivityTaskExecutions: OWN_QUEUE_TASKS,
  };
  return Promise.all([control, own, ...shared].map((options) => Worker.create(options)));
}

/** Takes attempts until `signal` aborts, and then hands over those that it has. */
export async function serveTasks(
  options: HostOptions,
  signal: AbortSignal | undefined,
  onReady: () => void,
): Promise<void> {
  setUpRuntime(options);
  const host = new Host(options);
  const jobs = new Jobs(host);
  const { address, tls, apiKey } = options.server.access;
  await stopLeftAgents(host);
  const connection = await NativeConnection.connect({ address, tls, apiKey }).catch((error) =>
    Promise.reject(options.server.unanswered(error)),
  );
  const pollers = await pollersOf(host, jobs, connection);
  let sweeping = Promise.resolve();
  const sweepNow = (): void => {
    sweeping = sweeping.then(() => sweep(host, jobs)).catch((error) => host.complain(error));
  };
  const timers = [setInterval(() => jobs.tend(), TEND_MS), setInterval(sweepNow, SWEEP_MS)];
  const running = pollers.map((poller) => poller.run());
  try {
    onReady();
    sweepNow();
    const stopped = new Promise((resolve) =>
      signal?.aborted ? resolve(0) : signal?.addEventListener("abort", resolve),
    );
    await Promise.race([stopped, ...running]);
  } finally {
    // The workflow stays served here for as long as attempts need it to hand over their work.
    const [control, ...others] = pollers;
    const shutDown = (poller: Worker): void => void (poller.getState() === "RUNNING" && poller.shutdown());
    others.forEach(shutDown);
    await jobs.leave();
    shutDown(control!);
    timers.forEach(clearInterval);
    const hasStopped = await Promise.race([
      Promise.allSettled(running),
      sleep(SHUTDOWN_MS, false, { ref: false }),
    ]);
    await sweeping;
    await jobs.guests.closeAll();
    if (hasStopped) await connection.close();
  }
}
