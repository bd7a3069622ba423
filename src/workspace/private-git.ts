/**
 * Linked worktrees share their repository's refs, stash and config, so a step could pop the user's stash or move their branches.
 * A worktree's `commondir` therefore leads to a folder of its own, which has copies of those and shares only the objects.
 */
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { hasReftable } from "./checkouts.js";
import type { Git } from "./git.js";
import type { Repository } from "./repository.js";

const FOLDER = "private";
const COPIED = ["shallow", "info/exclude", "info/attributes", "hooks/pre-push"];
const HIDDEN = /^refs\/(stash$|horde\/|bisect\/|worktree\/|rewritten\/)/;

export interface Ref {
  name: string;
  object: string;
  /** Of a symbolic ref. */
  target?: string;
}

/** What a step sees of the user's repository. */
export interface Likeness {
  refs: Ref[];
  /** Lines of a config file. */
  extensions: string[];
  identity: string[];
  isReftable: boolean;
}

async function refsOf(git: Git): Promise<Ref[]> {
  const { bytes } = await git.run(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
  return bytes
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split(" ") as [string, string, string])
    .map(([name, object, target]) => ({ name, object, target: target || undefined }));
}

export async function likenessOf(repository: Repository): Promise<Likeness> {
  const { git, commonDirectory, identity } = repository;
  const [refs, settings] = await Promise.all([
    refsOf(git),
    git.text(["config", "--get-regexp", "^(extensions|filter\\.lfs)\\."], { allow: [1] }),
  ]);
  // What a step puts into LFS must reach the user's store, and LFS does not follow a link to a missing folder.
  if (/^filter\.lfs\./m.test(settings)) mkdirSync(join(commonDirectory, "lfs"), { recursive: true });
  const extensions = [...settings.matchAll(/^extensions\.(\S+) ?(.*)$/gm)].map(
    ([, key, value]) => `${key} = ${value || true}`,
  );
  return {
    refs: refs.filter(({ name }) => !HIDDEN.test(name)),
    extensions,
    identity: ["name", "email"].flatMap((field) => {
      const value = identity[`GIT_COMMITTER_${field.toUpperCase()}`];
      return value ? `${field} = ${value}` : [];
    }),
    isReftable: hasReftable(repository),
  };
}

export class PrivateGit {
  readonly #folder: string;

  /** `git` runs in the worktree as a step's git does. */
  constructor(
    private readonly gitDirectory: string,
    private readonly commonDirectory: string,
    private readonly git: Git,
  ) {
    this.#folder = join(gitDirectory, FOLDER);
  }

  /** Drops whatever a step has done to it. */
  async reset({ refs, extensions, identity, isReftable }: Likeness): Promise<void> {
    const folder = this.#folder;
    const shared = relative(folder, this.commonDirectory);
    // The folder itself stays, since the user's git reads every worktree's HEAD through it.
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
    mkdirSync(join(folder, isReftable ? "reftable" : "refs/heads"), { recursive: true });
    mkdirSync(join(folder, "refs"), { recursive: true });
    for (const name of ["objects", "lfs"]) symlinkSync(join(shared, name), join(folder, name));
    const config = [
      ["[include]", `path = ${join(shared, "config")}`],
      ["[core]", "repositoryformatversion = 1", "bare = false"],
      // These refs do not reach all of the shared objects, so git must never prune by them.
      ["[extensions]", ...extensions, "preciousObjects = true"],
      ["[gc]", "auto = 0", "[maintenance]", "auto = false"],
      // A step's own commits are replaced by horde's, and nobody is there to unlock a key.
      ["[commit]", "gpgSign = false", "[user]", ...identity],
    ];
    this.#write("config", `${config.flat().join("\n")}\n`);
    this.#write("HEAD", "ref: refs/heads/.invalid\n");
    for (const name of COPIED.filter((each) => existsSync(join(this.commonDirectory, each))))
      copyFileSync(join(this.commonDirectory, name), this.#pathOf(name));
    const plain = refs.filter(({ target }) => isReftable || !target);
    if (!isReftable) {
      this.#write("packed-refs", plain.map(({ name, object }) => `${object} ${name}\n`).join(""));
      for (const { name, target } of refs.filter((ref) => ref.target)) this.#write(name, `ref: ${target}\n`);
    }
    this.#leadHere();
    if (isReftable) {
      const input = Buffer.from(
        plain.map(({ name, object }) => `create ${name} ${object}\n`).join(""),
        "latin1",
      );
      await this.git.run(["update-ref", "--stdin"], { input });
    }
  }

  /** The branches, tags and stashes that steps have made or moved, named without `refs/`. */
  async ownRefs({ refs, isReftable }: Likeness): Promise<Ref[]> {
    const has = (name: string): boolean => existsSync(join(this.#folder, name));
    const shallowIn = (folder: string): string =>
      existsSync(join(folder, "shallow")) ? readFileSync(join(folder, "shallow"), "latin1") : "";
    if (!isReftable && !has("logs") && !has("refs/tags")) return [];
    // The user's repository could not tell where the history of these is cut off, and would look broken.
    if (shallowIn(this.#folder) !== "" && shallowIn(this.#folder) !== shallowIn(this.commonDirectory))
      return [];
    const known = new Set(refs.map(({ object }) => object));
    const now = await refsOf(this.git);
    const stashes = now.some(({ name }) => name === "refs/stash")
      ? (await this.git.text(["rev-list", "--walk-reflogs", "refs/stash"])).split("\n")
      : [];
    return [
      ...now
        .filter(({ name, object }) => /^refs\/(heads|tags)\/[\x21-\x7e]+$/.test(name) && !known.has(object))
        .map((ref) => ({ ...ref, name: ref.name.slice("refs/".length) })),
      ...stashes.filter(Boolean).map((object, index) => ({ name: `stash/${index}`, object })),
    ];
  }

  /** By a rename, since the user's git stops at an empty one. */
  #leadHere(): void {
    const file = join(this.gitDirectory, "commondir");
    if (readFileSync(file, "utf8") === `${FOLDER}\n`) return;
    writeFileSync(`${file}.new`, `${FOLDER}\n`, { flush: true });
    renameSync(`${file}.new`, file);
  }

  #pathOf(name: string): string {
    mkdirSync(dirname(join(this.#folder, name)), { recursive: true });
    return join(this.#folder, name);
  }

  #write(name: string, bytes: string): void {
    writeFileSync(this.#pathOf(name), bytes, name === "config" ? "utf8" : "latin1");
  }
}
