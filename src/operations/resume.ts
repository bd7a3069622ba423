import { Refusal } from "../plan/refusal.js";
import { stepsToReopen } from "../scheduler/rules.js";
import { hasEnded } from "../scheduler/state.js";
import type { Settings } from "../settings/schema.js";
import { loadTask } from "../store/stored-task.js";
import { Repository } from "../workspace/repository.js";
import { drive, type RunHooks } from "./drive.js";
import { findTask, type TaskInput, taskInput, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";
import { checkAgents, rolesOf } from "./preflight.js";
import { hostEnvOf } from "./settings.js";
import { type Summary, summaryOf } from "./summary.js";

/** Goes on with a task from its pinned plan and settings. One that has succeeded is only summarised. */
export async function resume(raw: TaskInput, hooks: RunHooks = {}): Promise<Summary> {
  const input = checkInput(taskInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = findTask(store, place, input.task);
    const lock = await store.own(row.id);
    if (!lock)
      throw new Refusal(
        `task ${row.id} is running in another process`,
        `follow it with \`horde watch ${row.id}\`, or stop it with \`horde cancel\``,
        "failed",
      );
    try {
      const task = loadTask(store, row);
      if (task.state.status === "succeeded") return summaryOf(store, task);
      const settings: Settings = JSON.parse(store.blobs.get(row.settings_hash));
      const hostEnv = hostEnvOf(place);
      const reopened = new Set(stepsToReopen(task.graph, task.state));
      const roles = rolesOf(
        task.graph,
        settings,
        (at) => reopened.has(at) || !hasEnded(task.state.steps[at]!),
      );
      const agents = checkAgents(settings, roles, { ...place, repo: row.repo }, hostEnv);
      const repository = await Repository.open(row.repo, place.env);
      return await drive(
        { store, task, repository, hostEnv },
        "resumed",
        { agents, warnings: [], diagnostics: [] },
        hooks,
      );
    } finally {
      lock.release();
    }
  });
}
