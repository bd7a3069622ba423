/** The states that a step can leave git in, whose files are not its work. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { someOf } from "../plan/refusal.js";
import type { Git } from "./git.js";

/** `paths` are those that a merge once left in conflict: elsewhere, markers may be meant, as in a test or a manual. */
export function withMarkers(directory: string, paths: readonly string[]): string[] {
  return [...new Set(paths)].filter(
    (path) =>
      existsSync(join(directory, path)) &&
      lstatSync(join(directory, path)).isFile() &&
      /^<{7} .*^>{7} /ms.test(readFileSync(join(directory, path), "latin1")),
  );
}

export function unfinishedFault(gitDirectory: string, conflicted: readonly string[]): string | undefined {
  if (conflicted.length > 0)
    return `it stopped with unresolved conflicts in ${someOf(conflicted)}; resolve them, so that no marker is left`;
  const isRebasing = ["rebase-merge", "rebase-apply"].some((name) => existsSync(join(gitDirectory, name)));
  return isRebasing ? "it stopped in the middle of a rebase; finish it, or abort it" : undefined;
}

/** Detaches HEAD, since the user's git takes a branch of the same name for checked out. */
export async function leaveBranch(git: Git, gitDirectory: string, base: string): Promise<string | undefined> {
  const head = readFileSync(join(gitDirectory, "HEAD"), "utf8").trim();
  if (head === base) return undefined;
  const branch = head.startsWith("ref: ")
    ? await git.text(["symbolic-ref", "--quiet", "--short", "HEAD"], { allow: [1] })
    : "";
  const commit = await git.text(["rev-parse", "--quiet", "--verify", "HEAD"], { allow: [1] });
  if (branch) await git.run(["update-ref", "--no-deref", "HEAD", commit || base]);
  const holdsBase = async (other: string): Promise<boolean> =>
    (await git.run(["merge-base", "--is-ancestor", base, other], { allow: [1] })).code === 0;
  if (!commit || (await holdsBase(commit))) return undefined;
  // An amend or a reset also leaves the base behind, but keeps its files. Only a checkout replaces them.
  const moves = await git.text(["reflog", "--format=%H %gs", "HEAD"]);
  const [, reached, name] = /^(\w+) checkout: moving from \S+ to (.*)$/m.exec(moves) ?? [];
  if (reached === undefined || (await holdsBase(reached))) return undefined;
  return `it switched to ${name}, which lacks the commit that it started from, so its files would undo other work; stay on that commit`;
}
