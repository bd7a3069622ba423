import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, fstatSync, mkdirSync, openSync, readSync, rmSync, statSync } from "node:fs";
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

/** A named pipe with its reader. Making a reader costs a tenth of a short command, so one command after another uses it. */
class Channel {
  onData: (chunk: Buffer) => void = () => {};
  readonly #readEnd: number;
  readonly #inode: number;
  readonly #reader: Socket;
  /** Our own writer keeps the pipe from ending, so that `empty` alone decides when it does. */
  #keepOpen: number;

  constructor(readonly path: string) {
    this.#readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.#inode = fstatSync(this.#readEnd).ino;
    this.#keepOpen = openSync(path, constants.O_WRONLY);
    this.#reader = new Socket({ fd: this.#readEnd, readable: true, writable: false });
    this.#reader.on("data", (chunk) => this.onData(chunk)).unref();
  }

  /** Delivers what is left. False if the pipe cannot serve again, and is closed: a process still holds it, or its file is gone. */
  empty(): boolean {
    closeSync(this.#keepOpen);
    while (this.#reader.read() !== null);
    const isKept = drain(this.#readEnd, this.onData) && this.#reopen();
    this.onData = () => {};
    if (!isKept) this.#reader.destroy();
    return isKept;
  }

  #reopen(): boolean {
    try {
      this.#keepOpen = openSync(this.path, constants.O_WRONLY | constants.O_NONBLOCK);
      return true;
    } catch {
      return false;
    }
  }

  /** Whether what is written to its path still arrives here. */
  get isInPlace(): boolean {
    return this.#reader.readable && statSync(this.path, { throwIfNoEntry: false })?.ino === this.#inode;
  }

  close(): void {
    closeSync(this.#keepOpen);
    this.#reader.destroy();
  }
}

/**
 * Real pipes for children's output. Node's own are sockets, on which the common
 * `> /dev/stderr` fails, and a plain file would be truncated by it.
 */
export class Pipes {
  readonly #idle: Channel[] = [];
  /** Undefined while the folder holds only what an earlier owner left. */
  #unopened: string[] | undefined;

  constructor(private readonly directory: string) {}

  open(onData: (chunk: Buffer) => void): Pipe {
    while (this.#idle.at(-1)?.isInPlace === false) this.#idle.pop()!.close();
    const channel = this.#idle.pop() ?? new Channel(this.#newPath());
    channel.onData = onData;
    return { path: channel.path, finish: () => void (channel.empty() && this.#idle.push(channel)) };
  }

  remove(): void {
    for (const channel of this.#idle.splice(0)) channel.close();
    rmSync(this.directory, { recursive: true, force: true });
  }

  #newPath(): string {
    if (!this.#unopened) this.remove();
    const spare = this.#unopened?.pop();
    if (spare && statSync(spare, { throwIfNoEntry: false })?.isFIFO()) return spare;
    mkdirSync(this.directory, { recursive: true });
    // Not numbered, or an owner that takes the task over would make others under the same names.
    this.#unopened = Array.from({ length: MADE_AT_ONCE }, () => join(this.directory, randomUUID()));
    execFileSync("mkfifo", this.#unopened, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    return this.#unopened.pop()!;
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
