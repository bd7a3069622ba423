import type { ActivitySlotInfo, CustomSlotSupplier } from "@temporalio/worker";

const POLLS_PER_QUEUE = 2;

/** How many attempts a worker runs at once, over all of its queues. */
export class Slots {
  #free: number;
  #pausedUntil = 0;
  /** Those who wait for an attempt that only this worker can run come first. */
  readonly #takers = new Set<() => void>();
  readonly #pollers = new Set<() => void>();
  /** By queue: the polls that were allowed, and whose activity is not running. */
  readonly #polls = new Map<string, number>();

  constructor(count: number) {
    this.#free = count;
  }

  tryTake(): boolean {
    if (this.#free === 0) return false;
    this.#free--;
    return true;
  }

  /** False if `signal` came first. */
  async take(signal: AbortSignal): Promise<boolean> {
    if (this.tryTake()) return true;
    return new Promise((resolve) => {
      const taker = (): void => resolve(true);
      this.#takers.add(taker);
      const giveUp = (): void => void (this.#takers.delete(taker) && resolve(false));
      if (signal.aborted) giveUp();
      else signal.addEventListener("abort", giveUp);
    });
  }

  release(): void {
    const [taker] = this.#takers;
    if (taker && this.#takers.delete(taker)) taker();
    else this.#free++;
    this.#wakePollers();
  }

  /** A worker that fails fast must not take every attempt from those that work. */
  pause(milliseconds: number): void {
    this.#pausedUntil = Date.now() + milliseconds;
    setTimeout(() => this.#wakePollers(), milliseconds + 1).unref();
  }

  /** Runs an activity that came from `queue`. It must take its slot before it awaits anything. */
  async during<T>(queue: string, activity: () => Promise<T>): Promise<T> {
    const result = activity();
    this.#count(queue, -1);
    return result.finally(() => this.#count(queue, 1));
  }

  /** Lets Temporal poll a queue only while there is room. A poll takes no slot, or one queue would starve the others. */
  supplierFor(queue: string): CustomSlotSupplier<ActivitySlotInfo> {
    const tryReserveSlot = (): object | null => {
      const polls = this.#polls.get(queue) ?? 0;
      if (polls >= Math.min(this.#free, POLLS_PER_QUEUE) || Date.now() < this.#pausedUntil) return null;
      this.#polls.set(queue, polls + 1);
      return {};
    };
    return {
      type: "custom",
      tryReserveSlot,
      reserveSlot: (_context, signal) =>
        new Promise((resolve, reject) => {
          const poller = (): void => {
            const permit = signal.aborted ? null : tryReserveSlot();
            if (!permit && !signal.aborted) return;
            this.#pollers.delete(poller);
            if (permit) resolve(permit);
            else reject(signal.reason);
          };
          this.#pollers.add(poller);
          signal.addEventListener("abort", poller);
          poller();
        }),
      markSlotUsed: () => {},
      releaseSlot: () => this.#count(queue, -1),
    };
  }

  #count(queue: string, change: number): void {
    this.#polls.set(queue, (this.#polls.get(queue) ?? 0) + change);
    this.#wakePollers();
  }

  #wakePollers(): void {
    for (const poller of this.#pollers) poller();
  }
}
