import { setTimeout as sleep } from "node:timers/promises";
import type { Attempt } from "../context.js";

const POLL_SECONDS = 5;
const CHECKS_WAIT_SECONDS = 60;
const UNLIKELY_CHECKS_WAIT_SECONDS = 10;

/** Spaces out the questions to GitHub, and keeps what the step is waiting for. */
export class Pace {
  /** How long GitHub is given to report something that it may never report. */
  readonly graceMs: number;
  /** The same, for checks of which the repository shows no sign. */
  readonly shortGraceMs: number;
  readonly #intervalMs: number;
  activity = "starting";

  constructor(private readonly attempt: Attempt) {
    const { poll_seconds = POLL_SECONDS, checks_wait_seconds } = attempt.task.settings.delivery ?? {};
    this.#intervalMs = poll_seconds * 1000;
    this.graceMs = (checks_wait_seconds ?? CHECKS_WAIT_SECONDS) * 1000;
    this.shortGraceMs = (checks_wait_seconds ?? UNLIKELY_CHECKS_WAIT_SECONDS) * 1000;
  }

  /** `activity` continues "the step is ...". */
  say(activity: string): void {
    if (activity !== this.activity) this.attempt.runner.log(`[horde] ${activity}`);
    this.activity = activity;
  }

  /** Rejects once the attempt is stopped. */
  wait(activity = this.activity): Promise<void> {
    this.say(activity);
    return sleep(this.#intervalMs, undefined, { signal: this.attempt.signal });
  }
}
