import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Copy } from "./copies.js";
import { GitError } from "./git.js";
import { type Likeness, likenessOf } from "./private-git.js";
import { packingStamp, withoutPruned } from "./pruned.js";
import type { Repository } from "./repository.js";
import { type Shrinkable, shrink, worktreeIn } from "./shrink.js";
import { type Fittings, Worktree } from "./worktree.js";

/** `kept` holds files that could not be saved in a commit, and is never reused. */
type Purpose = "attempts" | "shared" | "kept";

/** What the pool needs from the store, where all processes see it. */
export interface PoolRegistry extends Shrinkable {
  leases: Shrinkable["leases"] & {
    held(purpose: Purpose): number[];
    take(purpose: Purpose): number;
    repurpose(number: number, purpose: Purpose): void;
    release(numbers: readonly number[]): void;
    countFree(): number;
  };
}

/** The free worktrees that a repository keeps, unless a task runs more steps at once. */
const FEWEST_KEPT = 8;

const numberOf = (directory: string): number => Number(basename(directory).replace("horde-", ""));

/** A task's share of its repository's worktrees. It keeps those it has used until it stops. */
export class Pool {
  #free: Worktree[] = [];
  #likeness: Promise<Likeness> | undefined;
  /** The likeness less what has been pruned since, as of that packing stamp. */
  #given: { stamp: string; likeness: Promise<Likeness> } | undefined;
  /** Until then, the shared workspace has the refs of an earlier run. */
  #hasTakenShared = false;
  /** Set before the first worktree is taken. */
  copies: readonly Copy[] = [];

  constructor(
    private readonly repository: Repository,
    private readonly registry: PoolRegistry,
    private readonly keptNames: readonly string[] = [],
  ) {}

  /** The user's repository as it was when the first step of this run needed it. */
  likeness(): Promise<Likeness> {
    this.#likeness ??= likenessOf(this.repository);
    return this.#likeness;
  }

  /** Removes the free worktrees that a task with this many slots would not use. */
  async trim(slots: number): Promise<void> {
    const kept = Math.max(FEWEST_KEPT, slots + 1);
    if (this.registry.leases.countFree() > kept)
      await shrink(this.registry, this.repository.commonDirectory, kept);
  }

  /** A worktree that looks like a fresh checkout of `commit`. */
  take(commit: string): Promise<Worktree> {
    const free = this.#free.pop();
    return this.#fresh(
      free?.directory ?? this.#directoryOf(this.registry.leases.take("attempts")),
      commit,
      free,
    );
  }

  giveBack(worktree: Worktree, base: string): void {
    worktree.letGo(base);
    this.#free.push(worktree);
  }

  keep(worktree: Worktree): void {
    this.registry.leases.repurpose(numberOf(worktree.directory), "kept");
  }

  /** A worktree from before a restart, as it was left. */
  reopen(directory: string): Worktree | undefined {
    return Worktree.open(this.repository, directory);
  }

  /** A worktree that the task holds, made anew at `commit` if it was deleted. */
  async reopenOrRemake(directory: string, commit: string): Promise<Worktree> {
    return this.reopen(directory) ?? this.#fresh(directory, commit);
  }

  relink(directory: string): void {
    Worktree.relink(this.repository, directory);
  }

  /** Its files are there, but the repository has forgotten it, as `git worktree prune` does while a disk is away. */
  isForgotten(directory: string): boolean {
    return (
      statSync(join(directory, ".git"), { throwIfNoEntry: false })?.isFile() === true &&
      !this.reopen(directory)
    );
  }

  /** Makes a forgotten worktree one again, with its files as changes to `base`. */
  async register(directory: string, base: string): Promise<void> {
    const fittings = await this.#fittings();
    await this.registry.exclusively(() => Worktree.register(this.repository, directory, base, fittings));
  }

  get hasLostShared(): boolean {
    return this.registry.leases.held("shared").some((number) => !this.reopen(this.#directoryOf(number)));
  }

  /** The task's shared workspace at `commit`, with the untracked files of the task's earlier steps. */
  async takeShared(commit: string): Promise<Worktree> {
    const [held] = this.registry.leases.held("shared");
    const existing = held === undefined ? undefined : this.reopen(this.#directoryOf(held));
    if (existing) {
      if (!this.#hasTakenShared) await existing.privateGit.copyRefs((await this.#fittings()).likeness);
      this.#hasTakenShared = true;
      await existing.checkOut(commit);
      await existing.additions.copy(this.copies);
      return existing;
    }
    // It becomes the shared one only once it is clean, or a crash could hand on another task's files.
    const worktree = await (held === undefined
      ? this.take(commit)
      : this.#fresh(this.#directoryOf(held), commit));
    this.registry.leases.repurpose(numberOf(worktree.directory), "shared");
    this.#hasTakenShared = true;
    return worktree;
  }

  /** The task's shared workspace as it stands, if it has one and that is at `commit`. */
  async sharedAt(commit: string): Promise<Worktree | undefined> {
    const [held] = this.registry.leases.held("shared");
    const worktree = held === undefined ? undefined : this.reopen(this.#directoryOf(held));
    const git = worktree && this.repository.git.with({}, worktree.directory);
    return (await git?.text(["rev-parse", "HEAD"], { allow: [128] })) === commit ? worktree : undefined;
  }

  /** Returns the task's worktrees to the pool, except those in `busy`. */
  release({ shared, busy }: { shared: boolean; busy: readonly string[] }): void {
    const { leases } = this.registry;
    const held = [...leases.held("attempts"), ...(shared ? leases.held("shared") : [])];
    this.#free = [];
    if (held.length > 0) leases.release(held.filter((number) => !busy.includes(this.#directoryOf(number))));
  }

  #directoryOf(number: number): string {
    return worktreeIn(this.registry.directory, number);
  }

  async #fittings(): Promise<Fittings> {
    const stamp = packingStamp(this.repository);
    this.#given ??= { stamp, likeness: this.likeness() };
    if (this.#given.stamp !== stamp) {
      const likeness = this.likeness().then(async (whole) => ({
        ...whole,
        refs: await withoutPruned(this.repository, whole.refs),
      }));
      this.#given = { stamp, likeness };
    }
    return { likeness: await this.#given.likeness, copies: this.copies, keep: this.keptNames };
  }

  async #fresh(directory: string, commit: string, known?: Worktree): Promise<Worktree> {
    // It may have been deleted, or its registration pruned, since it was last used.
    const intact = this.reopen(directory);
    const used = intact && (known ?? intact);
    const fittings = await this.#fittings();
    try {
      await used?.reset(commit, fittings);
      if (used) return used;
    } catch (error) {
      // Its last user broke it. What it held was saved before it came back to the pool.
      if (!(error instanceof GitError)) throw error;
    }
    const worktree = await this.registry.exclusively(() => Worktree.add(this.repository, directory, commit));
    await worktree.reset(commit, fittings);
    return worktree;
  }
}
