import type { Branch } from "./branch.js";
import type { Pool } from "./pool.js";
import { Turns } from "./turns.js";
import type { Carried, Worktree } from "./worktree.js";

/** Past this many, left-out files are named by their top folder. */
const MOST_LEFT_OUT = 200;

/** The workspace at a moment when no step runs in it. */
export interface Idle {
  worktree: Worktree;
  base: string;
  /** Whether there may be something to commit. */
  edited: boolean;
  untracked: string[];
}

export function leftOutOf(untracked: readonly string[], committed: readonly string[]): string[] {
  const files = untracked.filter((path) => !committed.includes(path));
  return files.length <= MOST_LEFT_OUT
    ? files
    : [...new Set(files.map((path) => path.replace(/\/.*/s, "/")))];
}

/**
 * The one directory in which a task's commands without a scope run side by side. Nobody can tell
 * which of them edited a file, so once it is edited they end together, when the last one leaves.
 */
export class SharedWorkspace<Member extends { artifacts: readonly string[] }> {
  readonly #turns = new Turns();
  #worktree: Worktree | undefined;
  /** The commit that is checked out. Undefined when the files may differ from any commit. */
  #base: string | undefined;
  #running = 0;
  /** Since it was last idle. */
  #isPrepared = false;
  #waiting: { member: Member; resolve(): void; reject(error: unknown): void }[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly branch: Branch,
    /** What an interrupted step had edited. Nothing here is rolled back, so it is put back. */
    private carried: () => Carried | undefined,
    /** Commits and lands what the members edited. */
    private readonly settle: (members: Member[], idle: Idle) => Promise<void>,
  ) {}

  /** While this holds, no step may enter: it would miss commits, and the files cannot move under those inside. */
  get isBehind(): boolean {
    return this.#running > 0 && this.#base !== this.branch.head;
  }

  enter(): Promise<{ directory: string; base: string }> {
    return this.#turns.take(async () => {
      const { head } = this.branch;
      if (this.#running++ === 0 && (this.#base !== head || this.pool.hasLostShared)) {
        this.#base = head;
        try {
          await this.#moveTo(head);
        } catch (error) {
          [this.#running, this.#base] = [0, undefined];
          throw error;
        }
      }
      return { directory: this.#worktree!.directory, base: this.#base! };
    });
  }

  /** For a member that has entered. `work` succeeds once before any command of those who entered together starts. Returns its error. */
  prepare(work: (worktree: Worktree) => Promise<string | undefined>): Promise<string | undefined> {
    return this.#turns.take(async () => {
      const error = this.#isPrepared ? undefined : await work(this.#worktree!);
      this.#isPrepared = error === undefined;
      return error;
    });
  }

  /** Runs `work` while nobody can enter, unless another member is running: it must not pull files from under one. */
  whileAlone(work: (worktree: Worktree) => Promise<string | undefined>): Promise<string | undefined> {
    return this.#turns.take(async () => (this.#running === 1 ? work(this.#worktree!) : undefined));
  }

  /** Resolves once the member's edits, if there are any, have been settled. */
  leave(member: Member): Promise<void> {
    return new Promise((resolve, reject) => {
      void this.#turns.take(async () => {
        this.#waiting.push({ member, resolve, reject });
        let outcome = (waiter: { resolve(): void; reject(error: unknown): void }): void => waiter.resolve();
        try {
          if (!(await this.#settleIfPossible())) return;
        } catch (error) {
          outcome = (waiter) => waiter.reject(error);
        }
        this.#waiting.splice(0).forEach(outcome);
      });
    });
  }

  /** Returns whether those who have left are done. */
  async #settleIfPossible(): Promise<boolean> {
    const members = this.#waiting.map(({ member }) => member);
    const [worktree, base] = [this.#worktree!, this.#base!];
    if (--this.#running > 0) return members.length === 1 && !(await this.#look(members, "no")).edited;
    [this.#base, this.#isPrepared] = [undefined, false];
    const { edited, untracked } = await this.#look(members, "all", base);
    await this.settle(members, { worktree, base, edited, untracked });
    if (!edited) this.#base = base;
    return true;
  }

  async #look(
    members: Member[],
    untrackedFiles: "no" | "all",
    base = this.#base,
  ): Promise<Pick<Idle, "edited" | "untracked">> {
    const args = [
      "status",
      "--porcelain=v2",
      "-z",
      "--branch",
      "--no-renames",
      "--ignore-submodules=untracked",
      `--untracked-files=${untrackedFiles}`,
    ];
    // A look that fails counts as an edit: the snapshot that follows then says what is wrong.
    const entries = (await this.#worktree!.git.text(args).catch(() => "")).split("\0");
    const edited =
      !entries.includes(`# branch.oid ${base}`) ||
      !entries.includes("# branch.head (detached)") ||
      entries.some((entry) => /^[12u] /.test(entry)) ||
      members.some(({ artifacts }) => artifacts.length > 0);
    const added = new Set(this.#worktree!.additions.paths);
    return {
      edited,
      untracked: entries.flatMap((entry) =>
        entry.startsWith("? ") && !added.has(entry.slice(2)) ? entry.slice(2) : [],
      ),
    };
  }

  async #moveTo(head: string): Promise<void> {
    this.#worktree = await this.pool.takeShared(head);
    const carried = this.carried();
    if (carried) await this.#worktree.carry(carried, head);
    this.carried = () => undefined;
  }
}
