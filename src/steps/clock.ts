import { watchForIdling } from "./idle.js";

export interface Limits {
  timeout: { seconds: number; error: string } | undefined;
  idleSeconds: number | undefined;
  progressAt(): number;
  onIdle(): void;
}

/** Stops an attempt when its time is up, when it idles for too long, or when its task stops. */
export class Clock {
  readonly #stop = new AbortController();
  readonly #abort = (): void => this.#stop.abort();
  readonly signal: AbortSignal = this.#stop.signal;
  /** The message to fail with, once a limit has stopped the attempt. */
  expiry: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #stopWatching: (() => void) | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly taskSignal: AbortSignal,
  ) {
    taskSignal.throwIfAborted();
    taskSignal.addEventListener("abort", this.#abort);
  }

  start(): void {
    const { timeout } = this.limits;
    if (timeout) this.#timer = setTimeout(() => this.expire(timeout.error), timeout.seconds * 1000);
  }

  watchIn(directory: string | undefined): void {
    const { idleSeconds, progressAt, onIdle } = this.limits;
    this.#stopWatching?.();
    if (idleSeconds === undefined || directory === undefined) return;
    this.#stopWatching = watchForIdling(idleSeconds, directory, progressAt, () => {
      this.expire(
        `step budget exhausted: no file changed for ${idleSeconds} s; raise step_budget_seconds if it needs longer`,
      );
      onIdle();
    });
  }

  close(): void {
    clearTimeout(this.#timer);
    this.watchIn(undefined);
    this.taskSignal.removeEventListener("abort", this.#abort);
  }

  expire(message: string): void {
    this.expiry ??= message;
    this.#abort();
  }
}
