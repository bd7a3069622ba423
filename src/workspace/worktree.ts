import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { removeIfThere } from "../process/files.js";
import { Additions } from "./additions.js";
import type { Change } from "./changes.js";
import { hasReftable } from "./checkouts.js";
import { anchored, type Copy } from "./copies.js";
import type { Git } from "./git.js";
import { IndexMarks } from "./index-marks.js";
import { type Likeness, PrivateGit } from "./private-git.js";
import { removeFolder } from "./remove-folder.js";
import type { Repository } from "./repository.js";
import { Snapshots, STALE_LOCKS } from "./snapshots.js";
import { updateSubmodules } from "./submodules.js";

/** Left by a git command that was killed, or by a step that stopped halfway through one. */
const LEFTOVERS = ["rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "BISECT_START", "logs"];
const SPARSE_SETTINGS = ["config.worktree", "info/sparse-checkout"];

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

const leadsTo = (gitDirectory: string, directory: string): boolean =>
  resolve(gitDirectory, readOrEmpty(join(gitDirectory, "gitdir"))) === join(directory, ".git");

function link(directory: string, gitDirectory: string): void {
  mkdirSync(directory, { recursive: true });
  removeFolder(join(directory, ".git"));
  writeFileSync(join(directory, ".git"), `gitdir: ${gitDirectory}\n`);
}

const sparing = (patterns: readonly string[]): string[] => patterns.map((pattern) => `--exclude=${pattern}`);

/** One linked worktree of the pool. Its HEAD is always left detached, so that no branch can move through it. */
export class Worktree {
  /** Horde's own calls, which go by the user's configuration and not by what a step has made of it. */
  readonly git: Git;
  readonly additions: Additions;
  readonly privateGit: PrivateGit;
  readonly snapshots: Snapshots;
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
    const { git, additions } = this;
    this.snapshots = new Snapshots({
      repository,
      git,
      directory,
      gitDirectory,
      additions,
      marks: this.#marks,
    });
  }

  /** Undefined unless the folder and the repository still point at each other. */
  static open(repository: Repository, directory: string): Worktree | undefined {
    try {
      const gitDirectory = resolve(directory, readOrEmpty(join(directory, ".git")).replace(/^gitdir: /, ""));
      return leadsTo(gitDirectory, directory) && existsSync(join(gitDirectory, "commondir"))
        ? new Worktree(repository, directory, gitDirectory)
        : undefined;
    } catch {
      // `.git` has become a folder.
      return undefined;
    }
  }

  /** Gives a folder whose `.git` a step has removed or replaced its link back, if the repository still knows it. */
  static relink(repository: Repository, directory: string): void {
    const entries = join(repository.commonDirectory, "worktrees");
    if (!existsSync(directory) || !existsSync(entries) || Worktree.open(repository, directory)) return;
    const gitDirectory = readdirSync(entries)
      .map((name) => join(entries, name))
      .find((entry) => leadsTo(entry, directory));
    if (gitDirectory) link(directory, gitDirectory);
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
    const files = { commondir: "../..", HEAD: base, gitdir: join(directory, ".git") };
    for (const [name, line] of Object.entries(files)) writeFileSync(join(gitDirectory, name), `${line}\n`);
    const worktree = new Worktree(repository, directory, gitDirectory);
    await worktree.privateGit.reset(likeness, copies);
    await worktree.git.run(["read-tree", base]);
    await worktree.additions.copy(copies);
    link(directory, gitDirectory);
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
    await this.privateGit.reset(likeness, copies);
    await this.#checkOut(commit, clean);
    this.additions.forgetFiles();
    // The setup may be what had filled one.
    if ((await this.#updateSubmodules(clean)).hasEmptied) this.additions.forgetSetup();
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

  /** Runs `work`, and takes back its edits to tracked files. */
  async keepingTrackedFiles<T>(work: () => Promise<T>): Promise<T> {
    const index = join(this.gitDirectory, "kept-index");
    const git = this.git.with({ GIT_INDEX_FILE: index });
    this.#remove(["kept-index.lock"]);
    copyFileSync(join(this.gitDirectory, "index"), index);
    await git.run(["add", "--update"]);
    const result = await work();
    await git.chain(
      [
        ["update-index", "-q", "--refresh"],
        ["checkout-index", "--all", "--force", "--index"],
      ],
      { allow: [1] },
    );
    return result;
  }

  /**
   * Once its files are saved. The user's git reads every worktree's HEAD, its log and a rebase under way: a branch
   * there counts as checked out, and a commit whose history was cut short makes `git gc` fail.
   */
  letGo(base: string): void {
    this.#remove(LEFTOVERS);
    const head = join(this.gitDirectory, "HEAD");
    if (hasReftable(this.repository) || [base, ""].includes(readOrEmpty(head))) return;
    writeFileSync(`${head}.lock`, `${base}\n`);
    renameSync(`${head}.lock`, head);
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

  async #checkOut(commit: string, afterwards: string[][]): Promise<void> {
    this.#remove([...LEFTOVERS, ...STALE_LOCKS, ...SPARSE_SETTINGS]);
    if (!Worktree.open(this.repository, this.directory)) link(this.directory, this.gitDirectory);
    if ((await this.#marks.find()).marked.length > 0) this.#remove(["index"]);
    await this.git.chain([["checkout", "--quiet", "--force", "--detach", commit], ...afterwards]);
    this.#marks.noteUnmarked();
  }

  #updateSubmodules(clean?: string[][]): ReturnType<typeof updateSubmodules> {
    return updateSubmodules(this.repository.git, this.directory, this.repository.root, clean);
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
    for (const name of names) removeIfThere(join(this.gitDirectory, name));
  }
}
