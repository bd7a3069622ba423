import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { sha256Hex } from "../plan/hash.js";
import { removeFolder } from "./remove-folder.js";

export const poolNameOf = (commonDirectory: string): string => sha256Hex(commonDirectory).slice(0, 16);

export const worktreeIn = (poolDirectory: string, number: number): string =>
  join(poolDirectory, `horde-${number}`);

export interface Shrinkable {
  directory: string;
  leases: {
    /** Takes the free worktrees beyond the first `kept` out of use. */
    retire(kept: number): number[];
    forget(number: number): void;
  };
  exclusively<T>(work: () => Promise<T>): Promise<T>;
}

/** Like `git worktree prune`, but for pools alone, of which a moved repository has had two. The user's own may lie on a disk that is not mounted. */
function unregisterMissing(commonDirectory: string, poolDirectory: string): void {
  const folder = join(commonDirectory, "worktrees");
  for (const entry of (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name))) {
    const pointer = join(entry, "gitdir");
    const directory = existsSync(pointer)
      ? dirname(resolve(entry, readFileSync(pointer, "utf8").trim()))
      : "";
    if (dirname(dirname(directory)) === dirname(poolDirectory) && !existsSync(directory))
      rmSync(entry, { recursive: true, force: true });
  }
}

/** Removes the free worktrees beyond `kept`. `commonDirectory` is undefined if their repository is gone. */
export function shrink(
  { directory, leases, exclusively }: Shrinkable,
  commonDirectory: string | undefined,
  kept: number,
): Promise<void> {
  return exclusively(async () => {
    const numbers = leases.retire(kept);
    for (const number of numbers) removeFolder(worktreeIn(directory, number));
    if (commonDirectory) unregisterMissing(commonDirectory, directory);
    for (const number of numbers) leases.forget(number);
  });
}
