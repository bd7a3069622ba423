import { type ChildProcess, spawn } from "node:child_process";
import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { Capture, Lines, OVER_LIMIT, Tail } from "./capture.js";
import type { Env } from "./environment.js";
import type { Masker } from "./masking.js";
import type { Pipes } from "./pipes.js";
import { birthOf, stopFamily } from "./stop.js";

/** The files in an attempt's folder. */
export const FILES = {
  log: "output.log",
  events: "events.jsonl",
  prompt: "prompt.md",
  followUp: "follow-up.md",
  outputs: "outputs.json",
  leader: "leader",
} as const;

const YOUNG_MS = 1000;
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

export interface Exit {
  /** Null if the process did not start, or was ended by a signal. */
  code: number | null;
  /** Set unless it exited 0 by itself. Continues a sentence that starts with the program's name. */
  fault?: string;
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

const START_FAULTS: Record<string, string> = {
  ENOENT: "was not found; check its name and PATH (a command is an argv, not a shell line)",
  EACCES: "is not executable; check its permissions",
  E2BIG: "got an argument or variable that is too long for this system; pass large values in a file",
  ERR_INVALID_ARG_VALUE: "got an empty program name or a NUL character, which no process can take",
};

function startFault(error: unknown): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return START_FAULTS[code] ?? `could not start: ${message}`;
}

/** Every process of an attempt has this in its environment. */
const markerOf = (directory: string): string => `HORDE_OUTPUT=${join(directory, FILES.outputs)}`;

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
      outputs.map((output) => output.writeEnd),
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

  #connect(sink: (chunk: Buffer) => void, broken: AbortController): { writeEnd: number; finish(): void } {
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
    return { writeEnd: pipe.writeEnd, finish };
  }

  async #supervise(
    invocation: Invocation,
    outputs: number[],
    signals: AbortSignal[],
  ): Promise<Pick<Exit, "code" | "fault">> {
    const began = Date.now();
    const stopped = { code: null, fault: "was stopped" };
    const input = invocation.stdin === undefined ? "ignore" : openSync(invocation.stdin, "r");
    let child: ChildProcess;
    try {
      if (signals.some((signal) => signal.aborted)) return stopped;
      const env = {
        ...this.#options.env,
        ...invocation.env,
        PWD: invocation.cwd,
        HORDE_OUTPUT: this.file("outputs"),
      };
      const [program = "", ...args] = invocation.argv;
      const stdin = invocation.onInput ? "pipe" : input;
      child = spawn(program, args, { cwd: invocation.cwd, env, stdio: [stdin, ...outputs], detached: true });
      // A write fails once the process has gone, which its exit reports better.
      if (child.stdin) invocation.onInput?.(child.stdin.on("error", () => {}));
    } catch (error) {
      return { code: null, fault: startFault(error) };
    } finally {
      for (const descriptor of [input, ...outputs]) if (typeof descriptor === "number") closeSync(descriptor);
    }

    let stop = (): void => {};
    const ended = new Promise<Pick<Exit, "code" | "fault">>((resolve) => {
      stop = () => resolve(stopped);
      child.on("error", (error) => resolve({ code: null, fault: startFault(error) }));
      child.on("exit", (code, signal) => {
        if (code === 0) resolve({ code });
        else resolve({ code, fault: signal ? `was ended by ${signal}` : `exited with code ${code}` });
      });
    });
    const leader = child.pid;
    if (leader === undefined) return ended;
    try {
      for (const signal of signals) signal.addEventListener("abort", stop);
      writeFileSync(this.file("leader"), `${leader} ${birthOf(leader)}`);
      return await ended;
    } finally {
      for (const signal of signals) signal.removeEventListener("abort", stop);
      await stopFamily({ leader, marker: markerOf(this.directory), young: Date.now() - began < YOUNG_MS });
      rmSync(this.file("leader"), { force: true });
    }
  }
}

/** Removes an attempt's `$HORDE_OUTPUT`, the one file in its folder that is not masked. */
export function discardOutputFile(directory: string): void {
  rmSync(join(directory, FILES.outputs), { recursive: true, force: true });
}

/** Stops what an attempt left running when its owner was killed. */
export async function stopOrphans(directory: string): Promise<void> {
  const file = join(directory, FILES.leader);
  let leader: number | undefined;
  // After a reboot, or once the id belongs to a younger process, the group is a stranger's.
  if (existsSync(file) && statSync(file).mtimeMs > Date.now() - uptime() * 1000) {
    const [, pid, birth] = /^(\d+) (.*)$/.exec(readFileSync(file, "utf8")) ?? [];
    if (pid && ["", birth].includes(birthOf(Number(pid)))) leader = Number(pid);
  }
  await stopFamily({ leader, marker: markerOf(directory) });
}
