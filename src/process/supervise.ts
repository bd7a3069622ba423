import { type ChildProcess, spawn } from "node:child_process";
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import type { Env } from "./environment.js";
import { FILES } from "./files.js";
import { birthOf, stopFamily, watchIds } from "./stop.js";

/** A process to run. Plain data, so that another process can carry it out. */
export interface Order {
  argv: string[];
  cwd: string;
  env: Env;
  /** The attempt's folder. */
  directory: string;
  /** Files: its standard input, if any, and the pipes for its two outputs. */
  stdin?: string;
  outputs: string[];
}

export interface Ending {
  /** Null if the process did not start, or was ended by a signal. */
  code: number | null;
  /** Set unless it exited 0 by itself. Continues a sentence that starts with the program's name. */
  fault?: string;
}

export const STOPPED: Ending = { code: null, fault: "was stopped" };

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

function start(
  { argv, cwd, env, directory, stdin, outputs }: Order,
  isDialogue: boolean,
): ChildProcess | Ending {
  const input = stdin === undefined ? [] : [openSync(stdin, "r")];
  // If the reader has been killed, this fails in place of waiting for ever. The child gets them blocking.
  const descriptors = outputs.map((pipe) => openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
  try {
    const [program = "", ...args] = argv;
    return spawn(program, args, {
      cwd,
      env: { ...env, PWD: cwd, HORDE_OUTPUT: join(directory, FILES.outputs) },
      stdio: [isDialogue ? "pipe" : (input[0] ?? "ignore"), ...descriptors],
      detached: true,
    });
  } catch (error) {
    return { code: null, fault: startFault(error) };
  } finally {
    for (const descriptor of [...input, ...descriptors]) closeSync(descriptor);
  }
}

/** Runs a process in a group of its own until it ends or `stopped` resolves. Then nothing that it started is left. */
export async function supervise(
  order: Order,
  stopped: Promise<void>,
  onInput?: (input: NodeJS.WritableStream) => void,
): Promise<Ending> {
  const child = start(order, onInput !== undefined);
  if ("code" in child) return child;
  const ended = new Promise<Ending>((resolve) => {
    void stopped.then(() => resolve(STOPPED));
    child.on("error", (error) => resolve({ code: null, fault: startFault(error) }));
    child.on("exit", (code, signal) => {
      if (code === 0) resolve({ code });
      else resolve({ code, fault: signal ? `was ended by ${signal}` : `exited with code ${code}` });
    });
  });
  const [leader, leaderFile] = [child.pid, join(order.directory, FILES.leader)];
  // A write fails once the process has gone, which its exit reports better.
  if (child.stdin) onInput?.(child.stdin.on("error", () => {}));
  if (leader === undefined) return ended;
  const haveIdsGrown = watchIds(leader);
  try {
    writeFileSync(leaderFile, `${leader} ${birthOf(leader)}`);
    return await ended;
  } finally {
    await stopFamily({ leader, marker: markerOf(order.directory), isInOrder: haveIdsGrown() });
    rmSync(leaderFile, { force: true });
  }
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
