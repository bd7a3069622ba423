import { existsSync } from "node:fs";
import { failure, quote, Refusal } from "../plan/refusal.js";
import type { Env } from "../process/environment.js";
import { type Change, parseChanges, RAW_DIFF } from "./changes.js";
import { decode, Git, GitError, PREVIOUS_OUTPUT } from "./git.js";

export type { Change };

export type Merge = { tree: string } | { conflicts: string[] };

const IDENTITY = { name: "horde", email: "horde@localhost" };

/** The command that commits a tree, with the message on standard input. */
export const commitTree = (tree: string, parent: string): string[] => [
  "commit-tree",
  "--no-gpg-sign",
  "-p",
  parent,
  tree,
];

async function missingIdentity(git: Git, hostEnv: NodeJS.ProcessEnv): Promise<Env> {
  const configured = await git.text(["config", "--get-regexp", "^(user|author|committer)\\.(name|email)$"], {
    allow: [1],
  });
  const env: Env = {};
  for (const who of ["author", "committer"]) {
    for (const [field, value] of Object.entries(IDENTITY)) {
      const variable = `GIT_${who}_${field}`.toUpperCase();
      if (!hostEnv[variable] && !new RegExp(`^(user|${who})\\.${field} \\S`, "m").test(configured))
        env[variable] = value;
    }
  }
  return env;
}

/** The user's repository: its objects and horde's refs. Nothing here changes a checkout. */
export class Repository {
  readonly #trees = new Map<string, string>();

  private constructor(
    readonly root: string,
    /** The git directory that all of its worktrees share. */
    readonly commonDirectory: string,
    readonly git: Git,
    /** The variables that stand in for an identity which git lacks. */
    readonly identity: Env = {},
  ) {}

  static async open(root: string, hostEnv: NodeJS.ProcessEnv): Promise<Repository> {
    if (!existsSync(root)) throw failure(`the repository ${root} is gone`, "move it back to that path");
    const git = Git.in(root, hostEnv);
    try {
      const [commonDirectory, identity] = await Promise.all([
        git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"]),
        missingIdentity(git, hostEnv),
      ]);
      return new Repository(root, commonDirectory, git.with(identity), identity);
    } catch (error) {
      if (!(error instanceof GitError && error.stderr.includes("not a git repository"))) throw error;
      throw new Refusal(
        `${root} is not in a git repository`,
        "run horde in one, pass --repo DIR, or start one with `git init`",
      );
    }
  }

  /** Spares the calls of `open`, and is good only for looking at commits. */
  static forReading(root: string, hostEnv: NodeJS.ProcessEnv): Repository {
    return new Repository(root, "", Git.in(root, hostEnv));
  }

  /** The same repository, with `env` added to every git call. */
  with(env: Env): Repository {
    return new Repository(this.root, this.commonDirectory, this.git.with(env), this.identity);
  }

  /** The commit that a revision names, if any. */
  async find(revision: string): Promise<string | undefined> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
    return (await this.git.text(args, { allow: [1, 128] })) || undefined;
  }

  /** The commit that a task would start from. Refuses a repository in which none could run. */
  async baseFor(revision: string | undefined): Promise<string> {
    const [base, blocker, version] = await Promise.all([
      this.find(revision ?? "HEAD"),
      this.find("refs/heads/horde"),
      this.git.text(["version"]),
    ]);
    const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
    if (major * 1000 + minor < 2038) throw new Refusal(`${version} is too old`, "install git 2.38 or later");
    if (blocker)
      throw new Refusal(
        'a branch named "horde" keeps git from creating horde/<task>',
        "rename it: git branch -m horde NEW-NAME",
      );
    if (base) return base;
    if (revision === undefined)
      throw new Refusal("the repository has no commit to start from", "commit your files first");
    throw new Refusal(
      `--base ${quote(revision)} names no commit`,
      "give a branch, tag or commit of this repository",
    );
  }

  /** The files in the user's checkout that differ from its HEAD. */
  async uncommitted(): Promise<string[]> {
    const listing = await this.git.text([
      "status",
      "--porcelain",
      "-z",
      "--no-renames",
      "--untracked-files=normal",
    ]);
    return listing
      .split("\0")
      .slice(0, -1)
      .map((entry) => entry.slice(3));
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (
      older === newer ||
      (await this.git.run(["merge-base", "--is-ancestor", older, newer], { allow: [1, 128] })).code === 0
    );
  }

  async treeOf(commit: string): Promise<string> {
    if (!this.#trees.has(commit))
      this.#trees.set(commit, await this.git.text(["rev-parse", `${commit}^{tree}`]));
    return this.#trees.get(commit)!;
  }

  async changes(from: string, to: string): Promise<Change[]> {
    return parseChanges((await this.git.run(["diff-tree", "-r", ...RAW_DIFF, from, to])).bytes);
  }

  async commit(tree: string, parent: string, message: string): Promise<string> {
    const commit = await this.git.text(commitTree(tree, parent), { input: message });
    this.#trees.set(commit, tree);
    return commit;
  }

  async messageOf(commit: string): Promise<string> {
    const object = await this.git.text(["cat-file", "commit", commit]);
    return `${object.slice(object.indexOf("\n\n") + 2)}\n`;
  }

  async merge(ours: string, theirs: string): Promise<Merge> {
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
    const { code, bytes } = await this.git.run(args, { allow: [1] });
    const [tree, ...paths] = decode(bytes).split("\0").filter(Boolean);
    if (tree === undefined) throw new GitError("merge-tree", `cannot merge ${theirs} into ${ours}`);
    return code === 0 ? { tree } : { conflicts: paths };
  }

  /** `theirs` as one commit on top of `ours`. There is no commit if `ours` already holds its changes. */
  async replay(
    ours: string,
    theirs: string,
    message: string,
  ): Promise<{ commit?: string } | { conflicts: string[] }> {
    const commands = [["merge-tree", "--write-tree", ours, theirs], commitTree(PREVIOUS_OUTPUT, ours)];
    const { code, bytes } = await this.git.chain(commands, { input: message, allow: [1] });
    if (code !== 0) return (await this.merge(ours, theirs)) as { conflicts: string[] };
    const [tree, commit] = bytes.split("\n") as [string, string];
    this.#trees.set(commit, tree);
    return tree === (await this.treeOf(ours)) ? {} : { commit };
  }

  /** All or none. `expected` is the value that the ref must have now. */
  async updateRefs(updates: { ref: string; to: string; expected?: string }[]): Promise<void> {
    const input = updates
      .map(({ ref, to, expected }) => `update ${ref} ${to}${expected ? ` ${expected}` : ""}\n`)
      .join("");
    await this.git.run(["update-ref", "-m", "horde", "--stdin"], { input });
  }
}
