import { availableParallelism } from "node:os";

const LONGEST_WAIT_MS = 1000;

/**
 * Decides when a pool gets another worktree. More checkouts at once than there are cores finish
 * no sooner, and after those a short step often frees its worktree faster than a new one is made.
 * So a later request waits for as long as a checkout took, and gets a new one only if none came back.
 */
export class Growth<Worktree> {
  #started = 0;
  #underWay = 0;
  #checkoutMs = 0;
  #timer: NodeJS.Timeout | undefined;
  readonly #waiting: ((freed: Worktree | undefined) => void)[] = [];

  /** A worktree from `create`, or one that was handed over in the meantime, passed through `reuse`. */
  async obtain(
    create: () => Promise<Worktree>,
    reuse: (freed: Worktree) => Promise<Worktree>,
  ): Promise<Worktree> {
    if (this.#started >= availableParallelism()) {
      const freed = await new Promise<Worktree | undefined>((resolve) => {
        if (this.#waiting.push(resolve) === 1) this.#restartWait();
      });
      if (freed) return reuse(freed);
    }
    const began = Date.now();
    this.#started++;
    this.#underWay++;
    try {
      return await create();
    } finally {
      this.#checkoutMs = Date.now() - began;
      this.#underWay--;
      this.#restartWait();
    }
  }

  /** Returns whether a request was waiting for it. */
  handOver(freed: Worktree): boolean {
    const resolve = this.#waiting.shift();
    resolve?.(freed);
    this.#restartWait();
    return resolve !== undefined;
  }

  #restartWait(): void {
    clearTimeout(this.#timer);
    if (this.#waiting.length === 0 || this.#underWay > 0) return;
    const grow = (): void => {
      for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    };
    this.#timer = setTimeout(grow, Math.min(this.#checkoutMs, LONGEST_WAIT_MS));
  }
}
