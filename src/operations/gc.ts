import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { Refusal } from "../plan/refusal.js";
import type { Store } from "../store/store.js";
import { Repository } from "../workspace/repository.js";
import { poolNameOf, shrink, worktreeIn } from "../workspace/shrink.js";
import { clearOldLogs } from "./gc-logs.js";
import { withStore } from "./lookup.js";
import { checkInput, type Place, placeKeys, placeOf } from "./operation.js";

const UNIT_MS = { s: 1000, m: 60_000, h: 3600_000, d: 86_400_000, w: 604_800_000 };

export const gcInput = z.strictObject({
  ...placeKeys,
  dryRun: z.optional(z.boolean()),
  /** How long ago a task must have ended for its logs to go. A bare number counts days. The default is 30. */
  olderThan: z.optional(z.string().check(z.regex(/^\d+(\.\d+)?[smhdw]?$/, "an age such as 30d, 12h or 0"))),
});
export type GcInput = z.infer<typeof gcInput>;

export interface Collected {
  dry_run: boolean;
  /** The directories that were removed, or would be. */
  worktrees: string[];
  logs: { tasks: string[]; bytes: number };
  /** The worktrees that stay, each with what would free it. */
  kept: { directory: string; task: string; reason: string }[];
}

/** By pool, the git directory of each repository that can still be found. */
async function repositoriesOf(store: Store, place: Place): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const root of new Set([place.repo, ...store.repositories()])) {
    try {
      const { commonDirectory } = await Repository.open(root, place.env);
      found.set(poolNameOf(commonDirectory), commonDirectory);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return found;
}

function reasonFor(store: Store, task: string, purpose: string): string {
  if (purpose === "kept") return "it has files that git could not commit; take what you need, then delete it";
  return store.hasOwner(task) ? "its task is running" : "its task can be resumed; finish or cancel that";
}

/** Frees the worktrees that no task needs, and old logs. Branches, refs, plans, prompts and journals all stay. */
export async function gc(raw: GcInput = {}): Promise<Collected> {
  const { dryRun = false, olderThan = "30d", ...input } = checkInput(gcInput, raw);
  const place = placeOf(input);
  const ageMs = Number.parseFloat(olderThan) * (UNIT_MS[olderThan.at(-1) as "d"] ?? UNIT_MS.d);
  const collect = async (store: Store): Promise<Collected> => {
    const collected: Collected = {
      dry_run: dryRun,
      worktrees: [],
      kept: [],
      logs: clearOldLogs(store, Date.now() - ageMs, dryRun),
    };
    const repositories = await repositoriesOf(store, place);
    // A repository that was moved has entries for its old pool, which must be gone before they can be.
    for (const pool of [...store.pools().filter((name) => !repositories.has(name)), ...repositories.keys()]) {
      const [directory, leases] = [store.poolFolder(pool), store.leases(pool, "")];
      const all = leases.all().map((lease) => ({ ...lease, path: worktreeIn(directory, lease.number) }));
      const before = all.filter(({ path }) => existsSync(path));
      if (!dryRun) {
        for (const { number, purpose } of all.filter((lease) => !before.includes(lease)))
          if (purpose === "kept") leases.freeIfKept(number);
        await shrink(
          { directory, leases, exclusively: (work) => store.exclusively(pool, work) },
          repositories.get(pool),
          0,
        );
      }
      for (const { path, task, purpose, isFree } of before) {
        if (dryRun ? isFree : !existsSync(path)) collected.worktrees.push(path);
        else if (!isFree)
          collected.kept.push({ directory: path, task: task!, reason: reasonFor(store, task!, purpose) });
      }
    }
    return collected;
  };
  // What may go is read from the store, so a damaged one could make work look like waste.
  return withStore(place, collect, { isThorough: true });
}
