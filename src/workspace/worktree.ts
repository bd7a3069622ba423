import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { type Change, parseChanges, RAW_DIFF } from "./changes.js";
import { type Git, PREVIOUS_OUTPUT } from "./git.js";
import { IndexMarks } from "./index-marks.js";
import { commitTree, type Repository } from "./repository.js";

/** Left by a git command that was killed, or by a step that stopped halfway through one. */
const LEFTOVERS = ["rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "BISECT_START"];
const SPARSE_SETTINGS = ["config.worktree", "info/sparse-checkout"];
const STALE_LOCKS = ["index.lock", "HEAD.lock"];

/** A worktree's files: how they differ from the commit that it started from, and if they do, a commit of them. */
export interface Snapshot {
  commit?: string;
  changes: Change[];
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

/** Also where a step left read-only folders, as Go does in its module cache. */
function removeFolder(directory: string): void {
  if (lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    chmodSync(directory, 0o700);
    for (const entry of readdirSync(directory, { withFileTypes: true }))
      if (entry.isDirectory()) removeFolder(join(directory, entry.name));
  }
  rmSync(directory, { recursive: true, force: true });
}

/** One linked worktree of the pool. Its HEAD is always left detached, so that no branch can move through it. */
export class Worktree {
  readonly git: Git;
  readonly #marks: IndexMarks;

  private constructor(
    private readonly repository: Repository,
    readonly directory: string,
    private readonly gitDirectory: string,
  ) {
    // Named outright: if a step removed `.git`, git would go looking in the folders above.
    this.git = repository.git.with({ GIT_DIR: gitDirectory, GIT_WORK_TREE: directory }, directory);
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

  /** Tracked files and the index become `commit`. Other files stay. */
  checkOut(commit: string): Promise<void> {
    return this.#checkOut(commit, []);
  }

  /** Like a fresh checkout of `commit`. */
  reset(commit: string): Promise<void> {
    return this.#checkOut(commit, [["clean", "-ffdxq"]]);
  }

  /** Back to the files of `commit`, with HEAD and ignored files as they are. */
  async restore(commit: string): Promise<void> {
    this.#remove(STALE_LOCKS);
    await this.git.chain([
      ["read-tree", "--reset", "-u", commit],
      ["clean", "-ffdq"],
    ]);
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
    return this.#snapshot(base, message, [["add", "--all", "--sparse"]]);
  }

  /** Tracked and staged files, and those of `also` that exist. */
  snapshotTracked(base: string, message: string, also: readonly string[]): Promise<Snapshot> {
    const present = also.filter((path) => existsSync(join(this.directory, path)));
    return this.#snapshot(base, message, [
      ["add", "--update"],
      ...(present.length > 0 ? [["add", "--force", "--", ...present]] : []),
    ]);
  }

  async #checkOut(commit: string, afterwards: string[][]): Promise<void> {
    this.#remove([...LEFTOVERS, ...STALE_LOCKS, ...SPARSE_SETTINGS]);
    if (!Worktree.open(this.repository, this.directory)) {
      mkdirSync(this.directory, { recursive: true });
      rmSync(join(this.directory, ".git"), { recursive: true, force: true });
      writeFileSync(join(this.directory, ".git"), `gitdir: ${this.gitDirectory}\n`);
    }
    if ((await this.#marks.find()).length > 0) this.#remove(["index"]);
    await this.git.chain([["checkout", "--quiet", "--force", "--detach", commit], ...afterwards]);
    this.#marks.noteUnmarked();
  }

  async #snapshot(base: string, message: string, staging: string[][]): Promise<Snapshot> {
    this.#remove(STALE_LOCKS);
    const isUnmarked = await this.#marks.clear();
    const commands = [
      ...staging,
      ["write-tree"],
      commitTree(PREVIOUS_OUTPUT, base),
      ["diff-index", "--cached", ...RAW_DIFF, base, "--"],
    ];
    const { bytes } = await this.git.chain(commands, { input: message });
    if (isUnmarked) this.#marks.noteUnmarked();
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
