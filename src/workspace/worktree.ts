import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { someOf } from "../plan/refusal.js";
import { Additions } from "./additions.js";
import { type Change, GITLINK, parseChanges, RAW_DIFF } from "./changes.js";
import type { Copy } from "./copies.js";
import { type Git, PREVIOUS_OUTPUT } from "./git.js";
import { IndexMarks } from "./index-marks.js";
import { phantomsAmong } from "./phantoms.js";
import { type Likeness, PrivateGit } from "./private-git.js";
import { removeFolder } from "./remove-folder.js";
import { commitTree, type Repository } from "./repository.js";
import { checkSubmodules, declaredSubmodules, hasSubmodules, updateSubmodules } from "./submodules.js";
import { conflictFault, leaveBranch } from "./unfinished.js";

/** Left by a git command that was killed, or by a step that stopped halfway through one. */
const LEFTOVERS = ["rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "BISECT_START", "logs"];
const SPARSE_SETTINGS = ["config.worktree", "info/sparse-checkout"];
const STALE_LOCKS = ["index.lock", "HEAD.lock"];

/** A worktree's files: how they differ from the commit that it started from, and if they do, a commit of them. */
export interface Snapshot {
  commit?: string;
  changes: Change[];
  /** Why these files are not finished work, if they are not. */
  fault?: string;
  hasStrayed?: true;
}

/** What a worktree has besides its commit. */
export interface Fittings {
  likeness: Likeness;
  copies: readonly Copy[];
  /** Ignored names that outlast a reset. */
  keep: readonly string[];
}

/** Work to continue from: the changes of `commit` over `base` that `keep` lets through. */
export interface Carried {
  base: string;
  commit: string;
  keep?: (change: Change) => boolean;
}

function readOrEmpty(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8").trim() : "";
}

const sparing = (patterns: readonly string[]): string[] => patterns.map((pattern) => `--exclude=${pattern}`);
const anchored = (path: string): string => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;

/** One linked worktree of the pool. Its HEAD is always left detached, so that no branch can move through it. */
export class Worktree {
  /** Horde's own calls, which go by the user's configuration and not by what a step has made of it. */
  readonly git: Git;
  readonly additions: Additions;
  readonly privateGit: PrivateGit;
  readonly #marks: IndexMarks;

  private constructor(
    private readonly repository: Repository,
    readonly directory: string,
    private readonly gitDirectory: string,
  ) {
    // Named outright: if a step removed `.git`, git would go looking in the folders above.
    const steps = repository.git.with({ GIT_DIR: gitDirectory, GIT_WORK_TREE: directory }, directory);
    this.git = steps.with({ GIT_COMMON_DIR: repository.commonDirectory });
    this.additions = new Additions(this.git, gitDirectory, directory);
    this.privateGit = new PrivateGit(gitDirectory, repository.commonDirectory, steps);
    this.#marks = new IndexMarks(this.git, join(gitDirectory, "index"), directory);
  }

  /** Undefined unless the folder and the repository still point at each other. */
  static open(repository: Repository, directory: string): Worktree | undefined {
    const link = join(directory, ".git");
    try {
      const gitDirectory = resolve(directory, readOrEmpty(link).replace(/^gitdir: /, ""));
      const isLinked = resolve(gitDirectory, readOrEmpty(join(gitDirectory, "gitdir"))) === link;
      return isLinked && existsSync(join(gitDirectory, "commondir"))
        ? new Worktree(repository, directory, gitDirectory)
        : undefined;
    } catch {
      // `.git` has become a folder.
      return undefined;
    }
  }

  /** Registers an empty worktree in place of whatever is there. Two of these at once can fail. */
  static async add(repository: Repository, directory: string, commit: string): Promise<Worktree> {
    removeFolder(directory);
    await repository.git.run([
      "worktree",
      "add",
      "--force",
      "--force",
      "--detach",
      "--no-checkout",
      directory,
      commit,
    ]);
    return Worktree.open(repository, directory)!;
  }

  /** Registers a folder with its files as they are, which `git worktree add` cannot. The link that completes it comes last. */
  static async register(
    repository: Repository,
    directory: string,
    base: string,
    { likeness, copies }: Fittings,
  ): Promise<void> {
    const entries = join(repository.commonDirectory, "worktrees");
    mkdirSync(entries, { recursive: true });
    const gitDirectory = mkdtempSync(join(entries, `${basename(directory)}-`));
    const link = join(directory, ".git");
    for (const [name, line] of Object.entries({ commondir: "../..", HEAD: base, gitdir: link }))
      writeFileSync(join(gitDirectory, name), `${line}\n`);
    const worktree = new Worktree(repository, directory, gitDirectory);
    await worktree.privateGit.reset(likeness);
    await worktree.git.run(["read-tree", base]);
    await worktree.additions.copy(copies);
    writeFileSync(link, `gitdir: ${gitDirectory}\n`);
  }

  /** Tracked files and the index become `commit`. Other files stay. */
  async checkOut(commit: string): Promise<void> {
    await this.#checkOut(commit, []);
    await this.#updateSubmodules();
  }

  /** Like a fresh checkout of `commit`, with its fittings. */
  async reset(commit: string, { likeness, copies, keep }: Fittings): Promise<void> {
    // A kept name that git does not ignore would be committed by the next step.
    const clean = [...(keep.length > 0 ? [["clean", "-ffdq"]] : []), ["clean", "-ffdxq", ...sparing(keep)]];
    await this.additions.forgetStaleSetup();
    await this.privateGit.reset(likeness);
    await this.#checkOut(commit, clean);
    this.additions.forgetFiles();
    await this.#updateSubmodules(clean);
    await this.additions.copy(copies);
  }

  /** Back to the files of `commit`, with HEAD, ignored files and additions as they are. */
  async restore(commit: string): Promise<void> {
    this.#remove(STALE_LOCKS);
    await this.git.chain([
      ["read-tree", "--reset", "-u", commit],
      ["clean", "-ffdq", ...sparing(this.additions.paths.map(anchored))],
    ]);
  }

  /** Tracked files become what the index has. */
  async discardUnstaged(): Promise<void> {
    await this.git.chain(
      [
        ["update-index", "-q", "--unmerged", "--refresh"],
        ["checkout-index", "--all", "--force", "--index"],
      ],
      { allow: [1] },
    );
  }

  /** Puts earlier work on top of the checked-out `head`. Returns the paths left out because `head` changed them too. */
  async carry({ base, commit, keep = () => true }: Carried, head: string): Promise<string[]> {
    let changes = (await this.repository.changes(base, commit)).filter(keep);
    const dropped: string[] = [];
    while (changes.length > 0) {
      const tree = await this.#treeWith(base, changes);
      const merge =
        base === head
          ? { tree }
          : await this.repository.merge(head, await this.repository.commit(tree, base, "carried\n"));
      if ("tree" in merge) {
        await this.git.run(["read-tree", "--reset", "-u", merge.tree]);
        await this.#updateSubmodules();
        break;
      }
      const conflicts = new Set(merge.conflicts);
      // A conflict can lie at a path that the work never touched, as after a rename.
      const lost = new Set(
        changes.some(({ path }) => conflicts.has(path))
          ? changes.filter(({ path }) => conflicts.has(path))
          : changes,
      );
      for (const { path } of lost) dropped.push(path);
      changes = changes.filter((change) => !lost.has(change));
    }
    return dropped;
  }

  /** Everything that git does not ignore, committed or not. */
  snapshot(base: string, message: string): Promise<Snapshot> {
    return this.#snapshot(base, message, [["add", "--all", "--sparse"]], "counts");
  }

  /** Tracked and staged files, and those of `also` that exist. */
  snapshotTracked(base: string, message: string, also: readonly string[]): Promise<Snapshot> {
    const present = also.filter((path) => existsSync(join(this.directory, path)));
    return this.#snapshot(
      base,
      message,
      [["add", "--update"], ...(present.length > 0 ? [["add", "--force", "--", ...present]] : [])],
      "is ignored",
    );
  }

  async #checkOut(commit: string, afterwards: string[][]): Promise<void> {
    this.#remove([...LEFTOVERS, ...STALE_LOCKS, ...SPARSE_SETTINGS]);
    if (!Worktree.open(this.repository, this.directory)) {
      mkdirSync(this.directory, { recursive: true });
      rmSync(join(this.directory, ".git"), { recursive: true, force: true });
      writeFileSync(join(this.directory, ".git"), `gitdir: ${this.gitDirectory}\n`);
    }
    if ((await this.#marks.find()).marked.length > 0) this.#remove(["index"]);
    await this.git.chain([["checkout", "--quiet", "--force", "--detach", commit], ...afterwards]);
    this.#marks.noteUnmarked();
  }

  #updateSubmodules(clean?: string[][]): Promise<void> {
    return updateSubmodules(this.repository.git, this.directory, this.repository.root, clean);
  }

  async #snapshot(
    base: string,
    message: string,
    staging: string[][],
    untracked: "counts" | "is ignored",
  ): Promise<Snapshot> {
    const { directory, repository } = this;
    this.#remove(STALE_LOCKS);
    const { marked, unmerged } = await this.#marks.find();
    const isUnmarked = await this.#marks.clear(marked);
    const [conflict, switched] = [
      conflictFault(directory, this.gitDirectory, unmerged),
      await leaveBranch(this.git, this.gitDirectory, base),
    ];
    let snapshot = await this.#commit(base, message, staging);
    const phantoms = phantomsAmong(snapshot.changes, directory);
    if (phantoms.length > 0) {
      await this.git.run(["reset", "--quiet", base, "--pathspec-from-file=-", "--pathspec-file-nul"], {
        input: phantoms.join("\0"),
      });
      snapshot = await this.#commit(base, message, []);
    }
    const nested = await this.#nestedIn(snapshot.changes);
    if (nested.length > 0) {
      // Git would hold only the name of a commit that goes with the worktree. Without its `.git`, it holds the files.
      for (const path of nested) removeFolder(join(directory, path, ".git"));
      snapshot = await this.#commit(base, message, [
        ["update-index", "--force-remove", "--", ...nested],
        ["add", "--sparse", "--", ...nested],
      ]);
    }
    if (isUnmarked) this.#marks.noteUnmarked();
    if (hasSubmodules(directory))
      await checkSubmodules(
        { base: repository.git, own: this.git, directory, original: repository.root },
        snapshot.changes,
        untracked,
      );
    const nesting =
      nested.length > 0
        ? `it made a nested git repository in ${someOf(nested)}; leave out its .git folder, or add it as a submodule`
        : undefined;
    return { ...snapshot, fault: conflict ?? switched ?? nesting, hasStrayed: switched ? true : undefined };
  }

  async #nestedIn(changes: readonly Change[]): Promise<string[]> {
    const added = changes
      .filter(({ mode, oldMode }) => mode === GITLINK && oldMode !== GITLINK)
      .map(({ path }) => path);
    const declared = added.length > 0 ? await declaredSubmodules(this.git) : [];
    return added.filter((path) => !declared.some((submodule) => submodule.path === path));
  }

  async #commit(base: string, message: string, staging: string[][]): Promise<Snapshot> {
    const foreign = this.additions.paths;
    const commands = [
      ...staging,
      ...(foreign.length > 0 ? [["reset", "--quiet", base, "--", ...foreign]] : []),
      ["write-tree"],
      commitTree(PREVIOUS_OUTPUT, base),
      ["diff-index", "--cached", ...RAW_DIFF, base, "--"],
    ];
    const { bytes } = await this.git.chain(commands, { input: message });
    const changes = parseChanges(bytes);
    return { commit: changes.length > 0 ? bytes.split("\n", 2)[1] : undefined, changes };
  }

  async #treeWith(base: string, changes: Change[]): Promise<string> {
    this.#remove(["carry-index", "carry-index.lock"]);
    const env = { GIT_INDEX_FILE: join(this.gitDirectory, "carry-index") };
    const input = Buffer.from(
      changes.map(({ mode, object, bytes }) => `${mode} ${object}\t${bytes}\0`).join(""),
      "latin1",
    );
    await this.git.run(["read-tree", base], { env });
    await this.git.run(["update-index", "-z", "--index-info"], { env, input });
    return this.git.text(["write-tree"], { env });
  }

  #remove(names: string[]): void {
    for (const name of names) rmSync(join(this.gitDirectory, name), { recursive: true, force: true });
  }
}
