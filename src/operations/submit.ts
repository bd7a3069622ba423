import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../plan/refusal.js";
import type { Store } from "../store/store.js";
import { loadTask } from "../store/stored-task.js";
import { Repository } from "../workspace/repository.js";
import { type Announcement, announce, drive, type RunHooks } from "./drive.js";
import { findTask, type TaskInput, withStore } from "./lookup.js";
import { checkInput, type Place, placeOf } from "./operation.js";
import { createTask, prepare, type RunInput, runInput } from "./run.js";
import { hostEnvOf } from "./settings.js";

/** Sources and bundles both lie two folders below the package. */
const PROGRAM = join(import.meta.dirname, "../../dist/cli/horde.cjs");

export type Submitted = { id: string } & Omit<Announcement, "task">;

/** Returns once the new process owns the task, so that no reader takes it for interrupted. */
async function startOwner(store: Store, place: Place, id: string): Promise<void> {
  mkdirSync(store.taskFolder(id), { recursive: true });
  const logFile = join(store.taskFolder(id), "owner.log");
  const log = openSync(logFile, "a");
  const args = [PROGRAM, "own", id, "--data-dir", store.directory];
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
  if (!isReady)
    throw new Refusal(
      `task ${id} was stored but could not start: ${readFileSync(logFile, "utf8").trim()}`,
      `run \`horde resume ${id}\``,
      "failed",
    );
}

/** Like `run`, in a background process that outlives the caller. */
export async function submit(raw: RunInput): Promise<Submitted> {
  const prepared = await prepare(checkInput(runInput, raw));
  return withStore(prepared.place, async (store) => {
    const { task: id, ...announcement } = announce(createTask(store, prepared), prepared.notices);
    await startOwner(store, prepared.place, id);
    return { id, ...announcement };
  });
}

/** The background process's side of `submit`. It leaves alone a task that someone else got to first. */
export async function runSubmitted(input: TaskInput, hooks: RunHooks): Promise<void> {
  const place = placeOf(input);
  await withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const lock = await store.own(row.id);
    try {
      const task = loadTask(store, row);
      if (!lock || task.seq > 1) return;
      const owned = {
        store,
        task,
        repository: await Repository.open(row.repo, place.env),
        hostEnv: hostEnvOf(place),
      };
      await drive(owned, "new", { agents: [], warnings: [], diagnostics: [] }, hooks);
    } finally {
      lock?.release();
    }
  });
}
