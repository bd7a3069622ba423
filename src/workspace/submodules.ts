/** A worktree's submodules. They come from the user's own clones where those have the commit, so no network is needed. */
import { existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { someOf } from "../plan/refusal.js";
import { type Change, GITLINK, parseChanges, RAW_DIFF } from "./changes.js";
import { pathsIn } from "./copies.js";
import { type Git, GitError } from "./git.js";
import { removeFolder } from "./remove-folder.js";

const isCheckedOut = (folder: string): boolean => existsSync(join(folder, ".git"));

const hasFiles = (folder: string): boolean =>
  existsSync(folder) && lstatSync(folder).isDirectory() && readdirSync(folder).length > 0;

export const hasSubmodules = (directory: string): boolean => existsSync(join(directory, ".gitmodules"));

export async function declaredSubmodules(git: Git): Promise<{ name: string; path: string }[]> {
  const listing = await git.text(
    ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"],
    { allow: [1] },
  );
  return [...listing.matchAll(/submodule\.([^\n]*)\.path\n([^\0]*)\0/g)].map(([, name, path]) => ({
    name: name!,
    path: path!,
  }));
}

async function submodulesIn(git: Git): ReturnType<typeof declaredSubmodules> {
  const declared = await declaredSubmodules(git);
  const entries = pathsIn(await git.text(["ls-files", "-z", "--stage"])).filter((entry) =>
    entry.startsWith(GITLINK),
  );
  const linked = new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  return declared.filter(({ path }) => linked.has(path));
}

/** What a forced checkout leaves: a stash, and edits to files that are marked as unchanged. */
async function dropLeftovers(git: Git): Promise<void> {
  const { bytes } = await git.chain([
    ["update-ref", "-d", "refs/stash"],
    ["ls-files", "-v", "-z"],
  ]);
  if (/(^|\0)[a-zS] /.test(bytes)) await git.run(["read-tree", "--empty"]);
}

/**
 * Puts each submodule of `directory` at its commit. `original` is the same folder in the user's checkout: one that is left
 * empty there is not filled here. `clean` holds the arguments of `git clean`, if what steps have left is to go.
 */
export async function updateSubmodules(
  base: Git,
  directory: string,
  original: string,
  clean?: string[][],
): Promise<{ hasEmptied: boolean }> {
  let hasEmptied = false;
  if (!hasSubmodules(directory)) return { hasEmptied };
  const git = base.with({}, directory);
  for (const { name, path } of await submodulesIn(git)) {
    const [own, theirs] = [join(directory, path), join(original, path)];
    const isUnwanted = existsSync(theirs) && !isCheckedOut(theirs);
    if (isUnwanted && clean && hasFiles(own)) {
      removeFolder(own);
      mkdirSync(own);
      hasEmptied = true;
    }
    if (isUnwanted && !isCheckedOut(own)) continue;
    const inner = base.with({}, own);
    if (clean && isCheckedOut(own)) await dropLeftovers(inner);
    const update = ["submodule", "--quiet", "update", "--force", "--checkout"];
    await git.run(["submodule", "--quiet", "init", "--", path]);
    let isDone = false;
    if (isCheckedOut(theirs)) {
      // Only for the user's own clone. An address in .gitmodules stays under the user's rules.
      const local = ["-c", "protocol.file.allow=always"];
      if (isCheckedOut(own))
        await inner.run(
          [...local, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", theirs, "HEAD"],
          { allow: [1, 128] },
        );
      const url = await git.text(["config", "--get", `submodule.${name}.url`]);
      const env = { HORDE_SUBMODULE: theirs };
      isDone =
        (
          await git.run(
            [
              ...local,
              `--config-env=submodule.${name}.url=HORDE_SUBMODULE`,
              ...update,
              "--no-fetch",
              "--",
              path,
            ],
            { env, allow: [1, 128] },
          )
        ).code === 0;
      if (isCheckedOut(own)) await inner.run(["config", "remote.origin.url", url]);
    }
    if (!isDone) await git.run([...update, "--", path]);
    if (clean) await inner.chain(clean);
    if ((await updateSubmodules(base, own, theirs, clean)).hasEmptied) hasEmptied = true;
  }
  return { hasEmptied };
}

/** Throws if work inside a submodule would be missing from a snapshot, which holds only the name of its commit. */
export async function checkSubmodules(
  { base, own, directory, original }: { base: Git; own: Git; directory: string; original: string },
  changes: readonly Change[],
  untracked: "counts" | "is ignored",
): Promise<void> {
  const ignored = `--ignore-submodules=${untracked === "counts" ? "none" : "untracked"}`;
  const dirty = parseChanges((await own.run(["diff-files", ...RAW_DIFF, ignored])).bytes).filter(
    ({ mode }) => mode === GITLINK,
  );
  const stranded = dirty.map(({ path }) => path);
  // Git does not look into the folder of one that is not checked out.
  for (const { path } of untracked === "counts" ? await submodulesIn(own) : [])
    if (hasFiles(join(directory, path)) && !isCheckedOut(join(directory, path))) stranded.push(path);
  for (const { path, mode, object } of changes) {
    if (mode !== GITLINK || !isCheckedOut(join(directory, path))) continue;
    const holders = ["for-each-ref", "--count=1", `--contains=${object}`, "refs/remotes", "refs/tags"];
    const isPublished = (await base.with({}, join(directory, path)).text(holders)) !== "";
    const theirs = join(original, path);
    if (
      !isPublished &&
      !(
        isCheckedOut(theirs) &&
        (await base.with({}, theirs).run(["cat-file", "-e", object], { allow: [1] })).code === 0
      )
    )
      stranded.push(path);
  }
  if (stranded.length > 0)
    throw new GitError(
      "add",
      `the submodule ${someOf(stranded)} has changes that are in no pushed commit of its own; change it in a task of its own repository`,
    );
}
