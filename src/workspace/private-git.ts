/**
 * Linked worktrees share their repository's refs, stash and config, so a step could pop the user's stash or move their branches.
 * A worktree's `commondir` therefore leads to a folder of its own, which has copies of those and shares only the objects.
 */
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { hasReftable } from "./checkouts.js";
import { anchored, type Copy, pathsIn } from "./copies.js";
import type { Git } from "./git.js";
import type { Repository } from "./repository.js";

const FOLDER = "private";
const COPIED = ["shallow", "info/exclude", "info/attributes"];
const PRE_PUSH = "hooks/pre-push";
const HIDDEN = /^refs\/(stash$|horde\/|bisect\/|worktree\/|rewritten\/)/;

export interface Ref {
  name: string;
  object: string;
  /** Of a symbolic ref. */
  target?: string;
}

export type Setting = [key: string, value: string];

/** What a step sees of the user's repository. */
export interface Likeness {
  refs: Ref[];
  /** Lines of a config file. */
  extensions: string[];
  identity: string[];
  addresses: string[];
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
  const { git, commonDirectory, identity, root } = repository;
  const [refs, settings] = await Promise.all([
    refsOf(git),
    git.text(["config", "--get-regexp", "^(extensions|filter\\.lfs|remote)\\."], { allow: [1] }),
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
    // A relative one would be looked for from the worktree.
    addresses: [...settings.matchAll(/^remote\.\S+\.(?:push)?url (\.\.?\/.*)$/gm)].flatMap(([, url]) => [
      `[url ${JSON.stringify(resolve(root, url!) + (url!.endsWith("/") ? "/" : ""))}]`,
      `insteadOf = ${JSON.stringify(url)}`,
    ]),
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
  async reset(likeness: Likeness, copies: readonly Copy[]): Promise<void> {
    const { extensions, identity, addresses, isReftable } = likeness;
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
      addresses,
    ];
    this.#write("config", `${config.flat().join("\n")}\n`);
    // With a readable HEAD here, a step's `git lfs prune` would go ahead, and delete what only the user's stash holds.
    this.#write("HEAD", "ref: refs/heads/.invalid\n");
    for (const name of COPIED.filter((each) => existsSync(join(this.commonDirectory, each))))
      copyFileSync(join(this.commonDirectory, name), this.#pathOf(name));
    appendFileSync(
      this.#pathOf("info/exclude"),
      `\n${copies.map(({ path }) => `${anchored(path)}\n`).join("")}`,
    );
    // Run in its place, since it may read files beside it.
    if ((statSync(join(this.commonDirectory, PRE_PUSH), { throwIfNoEntry: false })?.mode ?? 0) & 0o100)
      writeFileSync(this.#pathOf(PRE_PUSH), `#!/bin/sh\nexec "\${0%/*}/../${shared}/${PRE_PUSH}" "$@"\n`, {
        mode: 0o755,
      });
    await this.copyRefs(likeness);
  }

  /** Puts the user's refs in place of the copies that it had. Those that steps have made stay. */
  async copyRefs({ refs, isReftable }: Likeness): Promise<void> {
    const plain = refs.filter(({ target }) => isReftable || !target);
    if (!isReftable) {
      this.#write("packed-refs", plain.map(({ name, object }) => `${object} ${name}\n`).join(""));
      for (const { name, target } of refs.filter((ref) => ref.target)) this.#write(name, `ref: ${target}\n`);
    }
    this.#leadHere();
    if (isReftable) {
      const input = Buffer.from(
        plain.map(({ name, object }) => `update ${name} ${object}\n`).join(""),
        "latin1",
      );
      await this.git.run(["update-ref", "--no-deref", "--stdin"], { input });
    }
  }

  /** Its own configuration, without the user's. */
  async settings(): Promise<Setting[]> {
    return pathsIn(await this.git.text(["config", "-z", "--file", this.#pathOf("config"), "--list"])).map(
      (entry): Setting => {
        const [key, ...lines] = entry.split("\n");
        return [key!, lines.length > 0 ? lines.join("\n") : "true"];
      },
    );
  }

  /** Adds those of `settings` that it has no value for. */
  async configure(settings: readonly Setting[]): Promise<void> {
    const known = new Set(settings.length > 0 ? (await this.settings()).map(([key]) => key) : []);
    const missing = settings.filter(([key]) => !known.has(key));
    if (missing.length > 0)
      await this.git.chain(
        missing.map((setting) => ["config", "--file", this.#pathOf("config"), "--add", "--", ...setting]),
      );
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
