import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { stopLeftovers } from "../../../steps/salvage.js";
import { stopOrphanedGit } from "../../../workspace/orphans.js";
import { poolNameOf } from "../../../workspace/shrink.js";
import { isOpen } from "../link.js";
import { type Host, runsFolderOf } from "./host.js";
import type { Jobs } from "./jobs.js";
import { discard, savedIn } from "./saved.js";

/** A task that may be resumed keeps its shared workspace for this long. */
const KEPT_MS = 30 * 86_400_000;

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

const tasksOf = ({ options: { store } }: Host): string[] => namesIn(store.taskFolder(""));

/** Stops the agents that a killed worker left running, and being paid for. */
export async function stopLeftAgents(host: Host): Promise<void> {
  for (const task of tasksOf(host)) {
    const folder = host.options.store.taskFolder(task);
    const leftovers = savedIn(folder).map(({ id }) => stopLeftovers(folder, id));
    const [, ...warnings] = await Promise.all([stopOrphanedGit(task), ...leftovers]);
    for (const warning of warnings) if (warning) host.complain(warning);
  }
}

/** Lets go of what the worker holds for runs that have closed. */
export async function sweep(host: Host, jobs: Jobs): Promise<void> {
  const { store, repository } = host.options;
  for (const task of tasksOf(host)) {
    const [folder, runs] = [store.taskFolder(task), runsFolderOf(store, task)];
    const leases = store.leases(poolNameOf(repository.commonDirectory), task);
    let isDone = statSync(existsSync(runs) ? runs : folder).mtimeMs < Date.now() - KEPT_MS;
    for (const run of namesIn(runs)) {
      const link = host.linkTo(run);
      const description = await link.describe();
      if (isOpen(description) || jobs.hasAnyOf(run)) continue;
      const status = description?.status.name === "COMPLETED" ? await link.status() : undefined;
      isDone = status === "succeeded" || status === "cancelled";
      await jobs.guests.close(run);
      await host.postOf(run).parcels.forget();
      host.posts.delete(run);
      for (const saved of savedIn(folder)) if (saved.run === run) discard(folder, saved.id);
      rmSync(join(runs, run));
    }
    if (namesIn(runs).length > 0 || jobs.guests.has(task)) continue;
    leases.release([...leases.held("attempts"), ...(isDone ? leases.held("shared") : [])]);
    if (isDone) rmSync(folder, { recursive: true, force: true });
  }
}
