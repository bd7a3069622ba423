import { OBJECTIVE } from "../compiler/template.js";
import { canonicalJson } from "../plan/hash.js";
import type { Store } from "../store/store.js";
import { loadTask, type StoredTask } from "../store/stored-task.js";
import { drive, type RunHooks } from "./drive.js";
import { withStore } from "./lookup.js";
import { checkInput } from "./operation.js";
import type { Prepared, RunInput } from "./prepare.js";
import { prepare, runInput } from "./prepare.js";
import type { Summary } from "./summary.js";

/** Pins the plan, the base and the settings. From here on the task never reads a template or a settings file. */
export function createTask(
  store: Store,
  { id, place, template, submission, graph, planBytes, skillFiles, settings, base }: Prepared,
): StoredTask {
  const objective = graph.plan.inputs[OBJECTIVE] ?? "";
  for (const content of skillFiles) store.blobs.put(content);
  const pins = {
    plan_hash: store.blobs.put(planBytes),
    settings_hash: store.blobs.put(canonicalJson(settings)),
  };
  return loadTask(
    store,
    store.create({ id, repo: place.repo, template, objective, base, ...pins }, submission),
    graph.plan,
  );
}

/** Runs a template to its end in this process. A task that fails is returned, not thrown. */
export async function run(raw: RunInput, hooks: RunHooks = {}): Promise<Summary> {
  return runPrepared(await prepare(checkInput(runInput, raw)), hooks);
}

export function runPrepared(prepared: Prepared, hooks: RunHooks): Promise<Summary> {
  const { repository, hostEnv, notices } = prepared;
  return withStore(prepared.place, async (store) => {
    const lock = await store.own(prepared.id);
    try {
      return await drive(
        { store, task: createTask(store, prepared), place: prepared.place, repository, hostEnv },
        { kind: "new" },
        notices,
        hooks,
      );
    } finally {
      lock?.release();
    }
  });
}
