import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Capture, Lines, OVER_LIMIT, Tail } from "./capture.js";
import { carryOut } from "./deputy.js";
import type { Env } from "./environment.js";
import { FILES } from "./files.js";
import type { Masker } from "./masking.js";
import type { Pipe, Pipes } from "./pipes.js";
import { type Ending, STOPPED, supervise } from "./supervise.js";

const LONG_EVENT = `printed a message of ${OVER_LIMIT}; have it write large results to a file`;

export interface Invocation {
  argv: string[];
  cwd: string;
  env?: Env;
  /** A file to read as standard input. Without one, input is empty. */
  stdin?: string;
  /** In place of `stdin`, for a dialogue: takes the process's standard input once it has started. */
  onInput?: (input: NodeJS.WritableStream) => void;
  /** Takes stdout as events, a line each. They go to the events file, not to the log or to `stdout`. */
  onLine?: (line: string) => void;
  /** Whether an event past the output limit can be done without, going by its start. If not, the process is stopped. */
  canSkip?: (start: string) => boolean;
  /** Stops this process alone. */
  signal?: AbortSignal;
}

export interface Exit extends Ending {
  stdout: string;
  stderr: string;
  /** The streams that passed the output limit; their text is only their start. */
  overflowed: ("stdout" | "stderr")[];
  /** The end of both streams. */
  tail: string;
  latencyMs: number;
}

export interface RunnerOptions {
  directory: string;
  env: Env;
  masker: Masker;
  pipes: Pipes;
  /** The log, if it is not the one in `directory`. */
  log?: string;
  /** Stops whatever is running, and all that would follow. */
  signal: AbortSignal;
}

/** Runs the processes of one attempt, each in a group of its own, and logs their masked output. */
export class Runner {
  readonly directory: string;
  masker: Masker;
  readonly #options: RunnerOptions;
  /** What the events of one chunk add to the log. A write for each line could not keep up with a flood. */
  #batch?: string[];

  constructor(options: RunnerOptions) {
    this.#options = options;
    this.directory = options.directory;
    this.masker = options.masker;
    mkdirSync(this.directory, { recursive: true });
  }

  file(name: keyof typeof FILES): string {
    return (name === "log" && this.#options.log) || join(this.directory, FILES[name]);
  }

  /** Masks these too from now on. */
  hide(secrets: Iterable<string>): void {
    this.masker = this.masker.with(...secrets);
  }

  /** A runner with the same log, whose process lives on while this one's come and go. */
  beside(directory: string): Runner {
    return new Runner({ ...this.#options, directory, masker: this.masker, log: this.file("log") });
  }

  log(line: string): void {
    if (this.#batch) this.#batch.push(line);
    else appendFileSync(this.file("log"), `${this.masker.text(line)}\n`);
  }

  /** Resolves once the process, and all that it left running, has ended. */
  async run(invocation: Invocation): Promise<Exit> {
    const began = Date.now();
    const [stdout, stderr, tail] = [new Capture(), new Capture(), new Tail()];
    const [broken, eventLost] = [new AbortController(), new AbortController()];
    const lines = this.#eventLines(invocation, eventLost);
    const toLog = (capture: Capture) => (chunk: Buffer) => {
      appendFileSync(this.file("log"), chunk);
      capture.add(chunk);
      tail.add(chunk);
    };
    const toEvents = (chunk: Buffer): void => {
      appendFileSync(this.file("events"), chunk);
      this.#inOneWrite(() => lines?.add(chunk));
    };
    const outputs = [lines ? toEvents : toLog(stdout), toLog(stderr)].map((sink) =>
      this.#connect(sink, broken),
    );
    const signals = [this.#options.signal, broken.signal, eventLost.signal];
    if (invocation.signal) signals.push(invocation.signal);
    const ending = await this.#supervise(
      invocation,
      outputs.map((output) => output.path),
      signals,
    ).finally(() => {
      for (const output of outputs) output.finish();
    });
    lines?.end();
    broken.signal.throwIfAborted();
    return {
      ...(eventLost.signal.aborted ? { code: null, fault: LONG_EVENT } : ending),
      stdout: stdout.text(),
      stderr: stderr.text(),
      overflowed: (["stdout", "stderr"] as const).filter((name) => ({ stdout, stderr })[name].overflowed),
      tail: tail.text(),
      latencyMs: Date.now() - began,
    };
  }

  #eventLines({ onLine, canSkip }: Invocation, eventLost: AbortController): Lines | undefined {
    if (!onLine) return undefined;
    let isIntact = true;
    return new Lines(
      // What follows a lost event could make an earlier one pass for the answer.
      (line) => isIntact && onLine(line),
      (start) => {
        this.log(`[horde] a line of ${OVER_LIMIT} is only in ${this.file("events")}`);
        isIntact &&= canSkip?.(start) ?? false;
        if (!isIntact) eventLost.abort();
      },
    );
  }

  #inOneWrite(work: () => void): void {
    const batch: string[] = [];
    this.#batch = batch;
    try {
      work();
    } finally {
      this.#batch = undefined;
    }
    if (batch.length > 0) this.log(batch.join("\n"));
  }

  #connect(sink: (chunk: Buffer) => void, broken: AbortController): Pipe {
    const mask = this.masker.stream();
    const deliver = (chunk: Buffer): void => {
      try {
        if (chunk.length > 0) sink(chunk);
      } catch (error) {
        broken.abort(error);
      }
    };
    const pipe = this.#options.pipes.open((chunk) => deliver(mask.write(chunk)));
    const finish = (): void => {
      pipe.finish();
      deliver(mask.end());
    };
    return { path: pipe.path, finish };
  }

  async #supervise(
    { argv, cwd, env, stdin, onInput }: Invocation,
    outputs: string[],
    signals: AbortSignal[],
  ): Promise<Ending> {
    if (signals.some((signal) => signal.aborted)) return STOPPED;
    const order = {
      argv,
      cwd,
      env: { ...this.#options.env, ...env },
      directory: this.directory,
      stdin,
      outputs,
    };
    let stop = (): void => {};
    const stopped = new Promise<void>((resolve) => {
      stop = resolve;
    });
    for (const signal of signals) signal.addEventListener("abort", stop);
    try {
      return await (onInput ? supervise(order, stopped, onInput) : carryOut(order, stopped));
    } finally {
      for (const signal of signals) signal.removeEventListener("abort", stop);
    }
  }
}
