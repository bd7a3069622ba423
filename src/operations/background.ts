import { spawn } from "node:child_process";
import { closeSync, fstatSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "../plan/refusal.js";
import { isTerminal } from "../scheduler/state.js";
import type { Store } from "../store/store.js";
import { loadTask } from "../store/stored-task.js";
import { isAway } from "../store/task-row.js";
import { drive, type RunHooks } from "./drive.js";
import { findTask, type TaskInput, withStore } from "./lookup.js";
import { type Place, placeOf } from "./operation.js";
import { checkRemainingAgents } from "./resume.js";
import { ownedTask, PROGRAM } from "./session.js";

/** Long enough for another process to have a request answered and leave. */
const PATIENCE_MS = 2000;

/** Returns once the new process owns the task, so that no reader takes it for interrupted. */
export async function startOwner(store: Store, place: Place, id: string, onlyFollows = false): Promise<void> {
  mkdirSync(store.taskFolder(id), { recursive: true });
  const logFile = join(store.taskFolder(id), "owner.log");
  const log = openSync(logFile, "a");
  const logged = fstatSync(log).size;
  const args = [PROGRAM, "own", id, "--data-dir", store.directory, ...(onlyFollows ? ["--follow"] : [])];
  const owner = spawn(process.execPath, args, {
    cwd: "/",
    env: place.env,
    detached: true,
    stdio: ["ignore", "pipe", log],
  });
  closeSync(log);
  const isReady = await new Promise((resolve, reject) => {
    owner.stdout!.once("data", () => resolve(true));
    owner.once("close", (code) => resolve(code === 0)).once("error", reject);
  });
  owner.stdout!.destroy();
  owner.unref();
  if (isReady) return;
  const cause = readFileSync(logFile)
    .toString("utf8", logged)
    .replace(/^error: /, "")
    .trim();
  const verb = isAway(store.withPrefix(id)[0]!) ? "followed" : "started";
  throw failure(`task ${id} is stored, but could not be ${verb}: ${cause}`, `run \`horde resume ${id}\``);
}

/** The background process's side of `startOwner`. It leaves alone a task that someone else runs, or has ended. */
export async function runInBackground(
  input: TaskInput,
  hooks: RunHooks,
  onlyFollows: boolean,
): Promise<void> {
  const place = placeOf(input);
  await withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const lock = await store.own(row.id, PATIENCE_MS);
    try {
      const task = loadTask(store, row);
      const { status } = task.state;
      if (!lock || isTerminal(status) || (onlyFollows && status !== "running")) return;
      const owned = await ownedTask(store, task, place);
      const agents = checkRemainingAgents(owned, []);
      await drive(
        owned,
        { kind: task.seq === 1 ? "new" : "continued" },
        { agents, warnings: [], diagnostics: [] },
        hooks,
      );
    } finally {
      lock?.release();
    }
  });
}
