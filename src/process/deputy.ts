/**
 * Starting a process copies the page tables of its parent, which can do nothing meanwhile. For a burst of short
 * commands that is most of the time, so small processes of their own then start them.
 */

import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Ending, type Order, stopOrphans, supervise } from "./supervise.js";

/** Sources and bundles both lie two folders below the package. */
const PROGRAM = join(import.meta.dirname, "../../dist/cli/deputy.cjs");
/** So many commands in a row, each over within that time, are worth the start of Node. */
const BURST = { commands: 32, eachMs: 50 };
const MOST_DEPUTIES = 2;
const IDLE_MS = 1000;
/** Compiled code, threads and a young heap are all more to copy. */
const SMALL_NODE = ["--jitless", "--v8-pool-size=1", "--max-semi-space-size=1"];

/** Without an order, it stops that process. */
export type Request = { id: number; order?: Order };
export type Reply = { id: number; ending?: Ending; error?: { message: string; code?: string } };

class Deputy {
  isReady = false;
  #count = 0;
  readonly #open = new Map<number, (reply: Reply) => void>();
  readonly #child = spawn(process.execPath, [...SMALL_NODE, PROGRAM], {
    cwd: "/",
    env: { ELECTRON_RUN_AS_NODE: "1" },
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  readonly #idle = setTimeout(() => this.#open.size === 0 && this.#dismiss(), IDLE_MS).unref();

  constructor() {
    this.#child.on("error", () => this.#dismiss()).on("disconnect", () => this.#dismiss());
    this.#child.once("message", () => {
      this.isReady = true;
      this.#child.on("message", (reply: Reply) => this.#open.get(reply.id)?.(reply));
    });
    this.#child.unref();
    this.#child.channel?.unref();
  }

  get load(): number {
    return this.#open.size;
  }

  async supervise(order: Order, stopped: Promise<void>): Promise<Ending> {
    const id = ++this.#count;
    const replied = new Promise<Reply>((resolve) => this.#open.set(id, resolve));
    this.#child.channel?.ref();
    this.#child.send({ id, order } satisfies Request);
    void stopped.then(() => this.#open.has(id) && this.#child.send({ id } satisfies Request));
    const { ending, error } = await replied;
    this.#open.delete(id);
    if (this.#open.size === 0) this.#child.channel?.unref();
    this.#idle.refresh();
    if (ending) return ending;
    await stopOrphans(order.directory);
    throw Object.assign(new Error(), error);
  }

  #dismiss(): void {
    // Where one cannot start, neither could the next.
    if (deputies.delete(this)) streak = this.isReady ? 0 : -Infinity;
    if (this.#child.connected) this.#child.disconnect();
    const error = { message: "the process that started a step's command was killed", code: "DEPUTY_GONE" };
    for (const [id, resolve] of this.#open) resolve({ id, error });
  }
}

const deputies = new Set<Deputy>();
let streak = 0;

function appoint(): void {
  try {
    while (deputies.size < Math.min(availableParallelism(), MOST_DEPUTIES)) deputies.add(new Deputy());
  } catch {
    // Without them, commands are only slower.
    streak = -Infinity;
  }
}

/** As `supervise`, in whichever process does that faster. */
export async function carryOut(order: Order, stopped: Promise<void>): Promise<Ending> {
  const [leastBusy] = [...deputies].filter(({ isReady }) => isReady).sort((a, b) => a.load - b.load);
  if (leastBusy) return leastBusy.supervise(order, stopped);
  const began = Date.now();
  const ending = await supervise(order, stopped);
  streak = Date.now() - began < BURST.eachMs ? streak + 1 : Math.min(streak, 0);
  if (streak >= BURST.commands) appoint();
  return ending;
}
