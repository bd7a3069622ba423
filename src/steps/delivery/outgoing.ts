import { failure } from "../../plan/refusal.js";
import { pick } from "../../process/environment.js";
import { branchOf } from "../../workspace/names.js";
import { originBranches } from "../../workspace/origin.js";
import { GIT_ACCESS, pushCommand } from "../../workspace/push.js";
import { signedCopies, signedHead, signsCommits } from "../../workspace/signing.js";
import type { Attempt } from "../context.js";
import { setUp } from "../setup.js";
import { githubAccess } from "./access.js";

/** The task's commits on their way to origin. */
export class Outgoing {
  readonly branch: string;
  /** Fixed now, since steps beside this one may still add to the branch. */
  readonly head: string;

  constructor(private readonly attempt: Attempt) {
    this.branch = branchOf(attempt.task.task);
    this.head = attempt.task.branch.head;
  }

  /** Whether the commit has the same files as the task's head. */
  async matches(commit: string): Promise<boolean> {
    const { repository } = this.attempt.task;
    return (await repository.treeOf(commit)) === (await repository.treeOf(this.head));
  }

  /** Refuses a commit that this task cannot have pushed, now or earlier. */
  async requireOurs(commit: string, holder: string): Promise<void> {
    const { repository, task } = this.attempt.task;
    if (await repository.isAncestor(commit, this.head)) return;
    if ([...(await signedCopies(repository, task)).values()].includes(commit)) return;
    throw failure(
      `${holder} has the head ${commit}, which is not this task's work`,
      `finish it by hand, or bring that commit into the local branch ${this.branch} and resume the task`,
    );
  }

  /** Returns the commit that origin's branch then has. */
  async push(): Promise<string> {
    const { repository, task, base } = this.attempt.task;
    const there = (await originBranches(repository)).get(this.branch);
    if (there) await this.requireOurs(there, `origin's branch ${this.branch}`);
    const commit = (await signsCommits(repository))
      ? await signedHead(repository, task, base, this.head)
      : this.head;
    if (commit !== there) await this.#run(await pushCommand(repository, commit, this.branch, there));
    return commit;
  }

  /** A pre-push hook must see the files that are pushed, and finds what steps installed only in the shared workspace. */
  async #run(argv: string[]): Promise<void> {
    const { runner, task } = this.attempt;
    const { pool, hostEnv } = task;
    const shared = await pool.sharedAt(this.head);
    const worktree = shared ?? (await pool.take(this.head));
    try {
      // Where the push goes is for the user's configuration to say, whatever a step has set.
      await shared?.privateGit.reset(await pool.likeness(), pool.copies);
      const error = await setUp(this.attempt, worktree);
      if (error !== undefined) throw failure(error, "fix that, then resume the task");
      const access = Object.keys(hostEnv).filter((name) => GIT_ACCESS.test(name));
      const env = { ...pick(hostEnv, access), ...githubAccess(hostEnv) };
      const { fault, tail } = await runner.run({ argv, cwd: worktree.directory, env });
      if (fault === undefined) return;
      throw failure(
        `git push ${fault}: ${tail.trim()}`,
        "fix what origin or your pre-push hook reports, then resume the task",
      );
    } finally {
      if (!shared) pool.giveBack(worktree, this.head);
    }
  }
}
