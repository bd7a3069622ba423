/** The user's `git gc` does not see a worktree's own refs, so it may remove the objects that they name. */
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Ref } from "./private-git.js";
import type { Repository } from "./repository.js";

/** Changes with every `git gc`, and costs no git call. */
export function packingStamp({ commonDirectory }: Repository): string {
  return ["packed-refs", "objects/pack"]
    .map((name) => statSync(join(commonDirectory, name), { throwIfNoEntry: false })?.mtimeMs)
    .join();
}

export async function withoutPruned({ git }: Repository, refs: readonly Ref[]): Promise<Ref[]> {
  if (refs.length === 0) return [];
  const input = refs.map(({ object }) => `${object}\n`).join("");
  const answers = (await git.text(["cat-file", "--batch-check"], { input })).split("\n");
  return refs.filter((_, at) => !answers[at]!.endsWith(" missing"));
}
