import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdirSync, openSync, readSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";

const MADE_AT_ONCE = 8;
/** More than a pipe can hold: beyond it, a writer that escaped is still writing. */
const MOST_DRAINED_CHUNKS = 32;
const drainBuffer = Buffer.allocUnsafe(1 << 16);

export interface Pipe {
  /** For the child to write to. */
  path: string;
  /** Delivers what is still in the pipe, without waiting for writers. */
  finish(): void;
}

/**
 * Real pipes for children's output. Node's own are sockets, on which the common
 * `> /dev/stderr` fails, and a plain file would be truncated by it.
 */
export class Pipes {
  readonly #free: string[] = [];
  #made = 0;

  constructor(private readonly directory: string) {}

  open(onData: (chunk: Buffer) => void): Pipe {
    const path = this.#take();
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    // Our own writer keeps the pipe from ending, so that `finish` alone decides when it does.
    const keepOpen = openSync(path, constants.O_WRONLY);
    const reader = new Socket({ fd: readEnd, readable: true, writable: false }).on("data", onData);
    const finish = (): void => {
      closeSync(keepOpen);
      while (reader.read() !== null);
      const unused = drain(readEnd, onData);
      reader.destroy();
      if (unused) this.#free.push(path);
    };
    return { path, finish };
  }

  remove(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }

  #take(): string {
    if (this.#made === 0) {
      this.remove();
      mkdirSync(this.directory, { recursive: true });
    }
    if (this.#free.length === 0) {
      const paths = Array.from({ length: MADE_AT_ONCE }, () => join(this.directory, String(this.#made++)));
      execFileSync("mkfifo", paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
      this.#free.push(...paths);
    }
    return this.#free.pop()!;
  }
}

/** Returns whether the pipe has ended, which means that no process holds it any more. */
function drain(readEnd: number, onData: (chunk: Buffer) => void): boolean {
  for (let chunks = 0; chunks < MOST_DRAINED_CHUNKS; chunks++) {
    let size: number;
    try {
      size = readSync(readEnd, drainBuffer);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
      throw error;
    }
    if (size === 0) return true;
    onData(Buffer.from(drainBuffer.subarray(0, size)));
  }
  return false;
}
