import type { Exit, Invocation, Runner } from "../../process/runner.js";

/** A process that runs until it is stopped. */
export class Background {
  exit?: Exit;
  readonly #stop = new AbortController();
  readonly #ended: Promise<Exit>;

  constructor(runner: Runner, invocation: Invocation) {
    this.#ended = runner.run({ ...invocation, signal: this.#stop.signal }).then((exit) => {
      this.exit = exit;
      return exit;
    });
    // A failure to log is thrown by `stop`.
    this.#ended.catch(() => {});
  }

  stop(): Promise<Exit> {
    this.#stop.abort();
    return this.#ended;
  }
}
