import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { type Outcome, queues, type Ticket } from "../protocol.js";
import { keyOf } from "./dispatch.js";
import { Guests } from "./guests.js";
import { beating } from "./heartbeat.js";
import type { Host } from "./host.js";
import { DECLINED, Job } from "./job.js";
import { Slots } from "./slots.js";

const AFTER_FAULT_MS = 5000;
const HAND_OVER_MS = 15_000;
const POLL_MS = 100;

/** The attempts on this worker, and the activity through which they come. */
export class Jobs {
  readonly slots: Slots;
  readonly guests: Guests;
  readonly #jobs = new Map<string, Job>();
  readonly #running = new Map<Job, Promise<void>>();
  #isLeaving = false;

  constructor(private readonly host: Host) {
    this.slots = new Slots(host.options.slots);
    this.guests = new Guests(host, async (run) => {
      while ([...this.#running.keys()].some((job) => job.run === run)) await sleep(POLL_MS);
    });
  }

  readonly attempt = (ticket: Ticket): Promise<Outcome> => {
    const context = Context.current();
    const { taskQueue, workflowExecution } = context.info;
    const { project, name } = this.host.options;
    const isOwnQueue = taskQueue === queues(project).worker(name);
    return this.slots.during(taskQueue, async () => {
      const job = this.#jobFor(workflowExecution!.workflowId, ticket, isOwnQueue);
      return job ? beating(() => this.#watch(job, context)) : DECLINED;
    });
  };

  tend(): void {
    for (const [key, job] of this.#jobs) {
      if (job.isOver) this.#jobs.delete(key);
      else void job.tend();
    }
  }

  hasAnyOf(run: string): boolean {
    return [...this.#jobs.values()].some((job) => job.run === run);
  }

  /** Stops every attempt, and hands over its work. */
  async leave(): Promise<void> {
    this.#isLeaving = true;
    for (const job of this.#jobs.values()) job.leave(HAND_OVER_MS);
    await Promise.all(this.#running.values());
  }

  #jobFor(run: string, ticket: Ticket, isOwnQueue: boolean): Job | undefined {
    const key = `${run} ${keyOf(ticket)}`;
    const known = this.#jobs.get(key);
    if (known && !known.isOver) return known.isDropped ? undefined : known;
    const job = new Job(this.host, run, ticket);
    if (this.#isLeaving) job.leave(0);
    // Polls of several queues are open at once, so more may come than there is room for.
    const slot = isOwnQueue ? this.slots.take(job.signal) : this.slots.tryTake();
    if (!slot) return undefined;
    this.#jobs.set(key, job);
    this.#running.set(job, this.#perform(job, slot));
    return job;
  }

  async #perform(job: Job, slot: Promise<boolean> | true): Promise<void> {
    const hasSlot = await slot;
    if (!(await job.perform(this.guests))) this.slots.pause(AFTER_FAULT_MS);
    this.#running.delete(job);
    if (hasSlot) this.slots.release();
  }

  async #watch(job: Job, context: Context): Promise<Outcome> {
    const isWanted = (): boolean => {
      const { cancelRequested, workerShutdown } = context.cancellationDetails ?? {};
      if (cancelRequested) job.cancel();
      return Boolean(cancelRequested || workerShutdown);
    };
    job.watchers++;
    try {
      await job.claimAgain();
      return await Promise.race([
        job.outcome,
        context.cancelled.catch((error) => (isWanted() ? job.outcome : Promise.reject(error))),
      ]);
    } finally {
      job.watchers--;
    }
  }
}
