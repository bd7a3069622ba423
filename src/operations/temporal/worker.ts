import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import type { HostOptions } from "../../engine/temporal/worker/host.js";
import { suggest } from "../../plan/nearest.js";
import { quote, Refusal, someOf } from "../../plan/refusal.js";
import { slotsOf } from "../../settings/executor.js";
import { type Settings, settingsKeys } from "../../settings/schema.js";
import { acquire, type Lock } from "../../store/lock.js";
import { Repository } from "../../workspace/repository.js";
import { poolNameOf } from "../../workspace/shrink.js";
import { checkBudget } from "../budget-check.js";
import { withStore } from "../lookup.js";
import { checkInput, type Place, placeKeys, placeOf } from "../operation.js";
import { checkAgents, checkSteps, withDefaultProvider } from "../preflight.js";
import { deskFor, PROGRAM } from "../session.js";
import { hostEnvOf, validSettings } from "../settings.js";
import { reachFleet, withPackages } from "./access.js";

const workerInput = z.strictObject({
  ...placeKeys,
  /** The server's HOST:PORT. */
  temporal: z.string(),
  /** How many attempts it runs at once. The default is the setting. */
  concurrency: z.optional(settingsKeys.concurrency),
  /** The agents' roles that it takes, besides all other kinds of step. The default is each role whose agent is here. */
  roles: z.optional(z.array(z.string())),
});
export type WorkerInput = z.infer<typeof workerInput>;

export interface WorkerReady {
  worker: string;
  address: string;
  namespace: string;
  concurrency: number;
  roles: string[];
  /** Its own data folder. */
  data_dir: string;
}

export interface WorkerHooks {
  /** Stops the worker, which first hands over the work of its attempts. */
  signal?: AbortSignal;
  onReady?(ready: WorkerReady): void;
  onLog?(line: string): void;
}

const WORKFLOW = join(PROGRAM, "../../temporal/workflow.js");

function rolesFor(asked: string[] | undefined, settings: Settings, place: Place): string[] {
  const known = Object.keys(settings.executors);
  const check = (role: string): void => {
    if (!known.includes(role))
      throw new Refusal(
        `--roles names no role of this machine's settings: ${quote(role)}`,
        suggest(role, known, `they have ${someOf(known)}`),
      );
    checkAgents(withDefaultProvider(settings, [role], place), [role], place, hostEnvOf(place));
  };
  asked?.forEach(check);
  const isHere = (role: string): boolean => {
    try {
      check(role);
      return true;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  };
  return asked ? [...new Set(asked)] : known.filter(isHere);
}

/** A data folder that no other worker has. One that is started again finds its own, and with it its name and its worktrees. */
async function claimFolder(
  dataDir: string,
  repository: Repository,
): Promise<{ folder: string; name: string; lock: Lock }> {
  for (let number = 1; ; number++) {
    const folder = join(dataDir, "workers", `${poolNameOf(repository.commonDirectory)}-${number}`);
    const lock = await acquire(join(folder, "worker.lock"), 0);
    if (!lock) continue;
    const file = join(folder, "name");
    if (!existsSync(file)) writeFileSync(file, randomBytes(3).toString("hex"));
    return {
      folder,
      lock,
      name: `${hostname()
        .replace(/[^\w]+/g, "-")
        .slice(0, 40)}-${readFileSync(file, "utf8")}`,
    };
  }
}

/** Runs attempts of the tasks that were started with `temporal` in any clone of this repository's origin. */
export async function worker(raw: WorkerInput, hooks: WorkerHooks = {}): Promise<void> {
  const input = checkInput(workerInput, raw);
  const here = placeOf(input);
  const settings = withDefaultProvider(await validSettings(here), [], here);
  const roles = rolesFor(input.roles, settings, here);
  const slots = slotsOf({ ...settings, concurrency: input.concurrency ?? settings.concurrency });
  const { serveTasks } = await withPackages(() => import("../../engine/temporal/worker/worker.js"), true);
  const repository = await Repository.open(here.repo, here.env);
  const { fleet, server } = await reachFleet(input.temporal, here, repository);
  const { folder, name, lock } = await claimFolder(
    await withStore(here, ({ directory }) => directory),
    repository,
  );
  const [place, hostEnv] = [{ ...here, dataDir: folder }, hostEnvOf(here)];
  const checkStep: HostOptions["checkStep"] = ({ graph, state }, at, merged) => {
    checkSteps([graph.steps[at]!], merged, hostEnv);
    const { role } = state.steps[at]!.attempts.at(-1)!;
    if (role !== undefined) checkBudget(state.budget, merged, [role]);
  };
  await withStore(place, (store) =>
    serveTasks(
      {
        name,
        server,
        store,
        repository,
        settings,
        hostEnv,
        roles,
        slots,
        checkStep,
        project: fleet.project,
        workflowsPath: WORKFLOW,
        deskFor: (task) => deskFor({ store, task, place, repository, hostEnv }),
        say: hooks.onLog ?? (() => {}),
      },
      hooks.signal,
      () =>
        hooks.onReady?.({
          worker: name,
          address: fleet.address,
          namespace: fleet.namespace,
          concurrency: slots,
          roles,
          data_dir: folder,
        }),
    ),
  ).finally(() => {
    lock.release();
    return server.close();
  });
}
