import { Refusal } from "../plan/refusal.js";
import { WORKER_TOKEN } from "../plan/worker-token.js";

export const isWorker = (env: NodeJS.ProcessEnv): boolean => Boolean(env[WORKER_TOKEN]);

/** A step must not approve, cancel or reconfigure the task that it is part of. */
export function refuseWorker(env: NodeJS.ProcessEnv): void {
  if (isWorker(env))
    throw new Refusal(
      `a running step may use only worker operations (${WORKER_TOKEN} is set)`,
      "`horde call` lists them; leave anything else to the person who runs the task",
    );
}
