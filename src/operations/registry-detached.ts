/** A task that a call starts runs in a process of its own, so it does not end with the caller. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, Refusal, type RefusalKind } from "../plan/refusal.js";
import type { RunHooks } from "./drive.js";
import { type Diagnostic, InvalidFiles } from "./errors.js";
import { withStore } from "./lookup.js";
import { type PlaceInput, placeOf } from "./operation.js";
import { PROGRAM } from "./session.js";
import type { Summary } from "./summary.js";

const DRIVERS = {
  run: async () => (await import("./run.js")).run,
  resume: async () => (await import("./resume.js")).resume,
  rerun: async () => (await import("./rerun.js")).rerun,
};
export type Driving = keyof typeof DRIVERS;

type Reply =
  { task: string } | { diagnostics: Diagnostic[] } | { message: string; hint: string; kind: RefusalKind };

const unstarted = (message: string): Reply => ({
  message: `the task could not start: ${message}`,
  hint: "run the same command in a terminal, with HORDE_DEBUG=1, to see why",
  kind: "failed",
});

/** Returns the task's id once the new process owns it. What that process refuses is thrown here. */
export async function startDetached(name: Driving, input: object, env: NodeJS.ProcessEnv): Promise<string> {
  const owner = spawn(process.execPath, [PROGRAM, "own-call"], {
    env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const reply = await new Promise<Reply>((resolve, reject) => {
    owner.once("message", resolve).on("error", reject);
    owner.once("close", (code, signal) => resolve(unstarted(`its process ended with ${signal ?? code}`)));
    owner.send({ name, input: { ...input, env: undefined } });
  });
  if (owner.connected) owner.disconnect();
  owner.unref();
  if ("task" in reply) return reply.task;
  throw "diagnostics" in reply
    ? new InvalidFiles(reply.diagnostics)
    : new Refusal(reply.message, reply.hint, reply.kind);
}

function replyTo(error: unknown): Reply {
  if (error instanceof InvalidFiles) return { diagnostics: error.diagnostics };
  if (error instanceof Refusal) return { message: error.message, hint: error.hint, kind: error.kind };
  return unstarted(messageOf(error));
}

/** The new process's side. */
export async function ownDetached(signal: AbortSignal): Promise<void> {
  if (!process.send) throw new Refusal("own-call is horde's own command", "see `horde --help`");
  const [{ name, input }] = (await once(process, "message")) as [{ name: Driving; input: PlaceInput }];
  // The callback takes the error of a caller that has gone already.
  const tell = (reply: Reply) => new Promise((done) => process.send!(reply, undefined, {}, done));
  let started: string | undefined;
  try {
    const driver = (await DRIVERS[name]()) as (input: PlaceInput, hooks: RunHooks) => Promise<Summary>;
    const { task } = await driver(input, {
      signal,
      onStart(announcement) {
        started = announcement.task;
        void tell({ task: started });
      },
    });
    if (!started) await tell({ task });
  } catch (error) {
    if (!started) return void (await tell(replyTo(error)));
    const folder = await withStore(placeOf(input), (store) => store.taskFolder(started!));
    mkdirSync(folder, { recursive: true });
    appendFileSync(join(folder, "owner.log"), `${messageOf(error)}\n`);
  }
}
