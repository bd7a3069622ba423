import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { AttemptId, Landing } from "../plan/attempt.js";
import { isWithin } from "../plan/paths.js";
import { failure } from "../plan/refusal.js";
import { checkoutsOf, hasReftable } from "./checkouts.js";
import { GitError } from "./git.js";
import { attemptRef, branchOf, refsOf } from "./names.js";
import type { Ref } from "./private-git.js";
import type { Repository } from "./repository.js";
import { Turns } from "./turns.js";

/** A commit on `base` with the files of one or more attempts. */
export interface Work {
  commit: string;
  base: string;
  /** Read from the commit if it is not at hand. */
  message?: string;
  attempts: Landing["attempts"];
}

/** `commit` is absent if the branch already held the same changes. */
export type Landed = { commit?: string; head: string } | { conflicts: string[] };

/** Told before and after each move of the branch, so that a crash in between can be finished. */
export interface LandingJournal {
  started(landing: Landing): void;
  succeeded(commit: string, parent: string): void;
  conflict(work: string, paths: string[]): void;
}

/** The work as one commit on `head`. There is none if `head` already holds its changes. */
export async function placeOn(
  repository: Repository,
  head: string,
  { commit, base, message }: Omit<Work, "attempts">,
): Promise<{ commit?: string } | { conflicts: string[] }> {
  if (base === head) return { commit };
  return repository.replay(head, commit, message ?? (await repository.messageOf(commit)));
}

/** A task's branch as its steps see it. */
export abstract class Branch {
  constructor(
    protected readonly repository: Repository,
    protected readonly task: string,
    /** As far as this process knows. */
    public head: string,
  ) {}

  /** Keeps an attempt's commit reachable, whether or not it is ever merged. */
  keep(commit: string, attempts: readonly AttemptId[]): Promise<void> {
    return this.repository.updateRefs(attempts.map((id) => ({ ref: attemptRef(this.task, id), to: commit })));
  }

  /** Keeps the branches, tags and stashes that an attempt made, which would go with its worktree. Returns where. */
  async keepRefs(refs: readonly Ref[], attempt: AttemptId): Promise<string> {
    const folder = `${attemptRef(this.task, attempt)}.refs`;
    await this.repository.updateRefs(
      refs.map(({ name, object }) => ({ ref: `${folder}/${name}`, to: object })),
    );
    return folder;
  }

  /** Adds the work to the branch. Unless that succeeds, the work is kept under its attempts' refs. */
  abstract land(work: Work): Promise<Landed>;
}

/** The branch in the user's repository. It grows by one commit at a time and is never checked out. */
export class TaskBranch extends Branch {
  readonly #turns = new Turns();
  readonly #name: string;
  readonly #ref: string;

  constructor(
    repository: Repository,
    task: string,
    head: string,
    private readonly poolDirectory: string,
    private readonly journal: LandingJournal,
  ) {
    super(repository, task, head);
    this.#name = branchOf(task);
    this.#ref = `refs/heads/${this.#name}`;
  }

  create(): Promise<void> {
    return this.repository.updateRefs([
      { ref: this.#ref, to: this.head, expected: "0".repeat(this.head.length) },
    ]);
  }

  /** Creates the branch if it is missing, and takes on commits that were added to it since `head`. */
  async open(): Promise<void> {
    this.#removeStaleLocks();
    const tip = await this.repository.find(this.#ref);
    if (tip === undefined) return this.create();
    if (!(await this.repository.isAncestor(this.head, tip))) {
      const hint = `keep your version under another name, restore it with \`git branch -f ${this.#name} ${this.head}\`, then resume`;
      throw failure(`the branch ${this.#name} no longer holds the task's commits`, hint);
    }
    this.head = tip;
  }

  /** Moving a branch under a checkout would make that checkout look edited. */
  async refuseIfCheckedOut(): Promise<void> {
    const checkout = (await checkoutsOf(this.repository, this.#ref)).find(
      (folder) => !isWithin(folder, this.poolDirectory),
    );
    if (checkout === undefined) return;
    throw failure(
      `the branch ${this.#name} is checked out in ${checkout}`,
      existsSync(checkout)
        ? "run `git switch --detach` there, then resume the task"
        : "that folder is gone, so run `git worktree prune`, then resume the task",
    );
  }

  async land(work: Work): Promise<Landed> {
    // At once, though its turn may be far off, and side by side with the merge.
    const keeping = this.keep(work.commit, work.attempts);
    const landed = this.#turns.take(() => this.#land(work, keeping));
    await Promise.allSettled([keeping, landed]);
    return landed;
  }

  /** Follows commits that were landed elsewhere, and keeps their attempts' work. */
  async follow(head: string, kept: readonly (AttemptId & { commit: string })[]): Promise<void> {
    const commits = new Map(kept.map(({ commit, ...id }) => [attemptRef(this.task, id), commit]));
    const updates = [...commits].map(([ref, to]) => ({ ref, to }));
    if (head !== this.head) await this.refuseIfCheckedOut();
    await this.repository
      .updateRefs([{ ref: this.#ref, to: head, expected: this.head }, ...updates])
      .catch(async (error) => {
        if (!(error instanceof GitError)) throw error;
        await this.repository.updateRefs(updates);
        await this.#moveOn(head);
      });
    this.head = head;
  }

  /** For a branch that is not where the journal has it: missing, moved just before a crash, or moved by a person. */
  async #moveOn(head: string): Promise<void> {
    const tip = await this.repository.find(this.#ref);
    if (tip === head || (tip && (await this.repository.isAncestor(head, tip)))) return;
    if (tip && !(await this.repository.isAncestor(tip, head)))
      throw failure(
        `the branch ${this.#name} got other commits while the task ran`,
        `keep them under another name with \`git branch -m ${this.#name} NEW-NAME\`, then try again`,
      );
    await this.refuseIfCheckedOut();
    await this.repository.updateRefs([{ ref: this.#ref, to: head, expected: tip }]);
  }

  async #land(work: Work, keeping: Promise<void>): Promise<Landed> {
    const { repository, head } = this;
    const placed = await placeOn(repository, head, work);
    // Before the journal names it, or a `git gc` after a crash could remove the commit that a resume is to land.
    await keeping;
    if ("conflicts" in placed) {
      this.journal.conflict(work.commit, placed.conflicts);
      return placed;
    }
    const { commit } = placed;
    if (!commit) return { head };
    this.journal.started({ work: work.commit, commit, attempts: work.attempts });
    await this.refuseIfCheckedOut();
    const kept = work.attempts.map((id) => ({ ref: attemptRef(this.task, id), to: commit }));
    await repository
      .updateRefs([{ ref: this.#ref, to: commit, expected: head }, ...kept])
      .catch(async (error) => {
        if (!(error instanceof GitError) || (await repository.find(this.#ref)) === head) throw error;
        throw failure(
          `the branch ${this.#name} was moved or deleted while the task ran`,
          "resume the task to go on from where the branch is now",
        );
      });
    this.head = commit;
    this.journal.succeeded(commit, head);
    return { commit, head: commit };
  }

  /** Only the task's owner writes these refs, so a lock on one was left by an owner that was killed. */
  #removeStaleLocks(): void {
    const common = this.repository.commonDirectory;
    if (hasReftable(this.repository)) return;
    const attempts = join(common, refsOf(this.task));
    const files = existsSync(attempts) ? readdirSync(attempts, { recursive: true, encoding: "utf8" }) : [];
    const locks = files.filter((file) => file.endsWith(".lock")).map((file) => join(attempts, file));
    for (const lock of [join(common, `${this.#ref}.lock`), ...locks]) rmSync(lock, { force: true });
  }
}
