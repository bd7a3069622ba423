import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Repository } from "./repository.js";

export const hasReftable = ({ commonDirectory }: Repository): boolean =>
  existsSync(join(commonDirectory, "reftable"));

/** The folders in which a branch is checked out. It is asked before every landing, so files are read where that will do. */
export async function checkoutsOf(repository: Repository, ref: string): Promise<string[]> {
  if (hasReftable(repository)) {
    const listing = await repository.git.text(["worktree", "list", "--porcelain", "-z"]);
    const entries = listing.split("\0\0").map((entry) => entry.split("\0"));
    return entries
      .filter((lines) => lines.includes(`branch ${ref}`))
      .map(([first]) => first!.slice("worktree ".length));
  }
  const common = repository.commonDirectory;
  const linked = join(common, "worktrees");
  const read = (file: string): string => {
    try {
      return readFileSync(file, "utf8").trim();
    } catch {
      // Another process is adding or removing that worktree.
      return "";
    }
  };
  return [common, ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name))]
    .filter((folder) => read(join(folder, "HEAD")) === `ref: ${ref}`)
    .map((folder) => dirname(folder === common ? common : resolve(folder, read(join(folder, "gitdir")))));
}
