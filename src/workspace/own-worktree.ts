/** A worktree that one task has for itself, on a branch of its own. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failure } from "../plan/refusal.js";
import { decode } from "./git.js";
import type { Repository } from "./repository.js";

const GITLINK = /^:000000 160000 /m;

export class OwnWorktree {
  constructor(
    private readonly repository: Repository,
    private readonly path: string,
    private readonly branch: string,
    private readonly base: string,
  ) {}

  get exists(): boolean {
    return existsSync(join(this.path, ".git"));
  }

  /** Replaces whatever a killed attempt at this has left. The branch goes on from where it is. */
  async create(): Promise<void> {
    rmSync(this.path, { recursive: true, force: true });
    const isNew = !(await this.repository.find(`refs/heads/${this.branch}`));
    const target = isNew ? ["-b", this.branch, this.path, this.base] : [this.path, this.branch];
    await this.repository.git.run(["worktree", "add", "--quiet", "--force", "--force", ...target]);
  }

  /** All that differs from the base, new files included, without touching the worktree's index. */
  async changes(): Promise<{ tree: string; reports: Record<string, string>; hasNestedRepository: boolean }> {
    const own = this.repository.git.with({}, this.path);
    const index = `${this.path}.index`;
    const git = own.with({ GIT_INDEX_FILE: index });
    rmSync(`${index}.lock`, { force: true });
    await git.chain([
      ["read-tree", "HEAD"],
      ["add", "--all"],
    ]);
    const tree = await git.text(["write-tree"]);
    rmSync(index);
    const diff = async (...options: string[]): Promise<string> =>
      decode((await git.run(["diff-tree", "-r", ...options, this.base, tree])).bytes);
    const reports = {
      "status.txt": decode((await own.run(["status", "--short"])).bytes),
      "diffstat.txt": await diff("--stat"),
      "changes.diff": await diff("--patch", "--binary"),
    };
    return { tree, reports, hasNestedRepository: GITLINK.test(await diff("--raw")) };
  }

  /** Puts `tree` on the branch, so that removing the files loses nothing. */
  async remove(tree: string, message: string): Promise<void> {
    const { repository } = this;
    const ref = `refs/heads/${this.branch}`;
    const [head, tip] = [
      await repository.git.with({}, this.path).text(["rev-parse", "HEAD"]),
      await repository.find(ref),
    ];
    if (tip && !(await repository.isAncestor(tip, head)))
      throw failure(
        `it has left the branch ${this.branch}`,
        "take what you need from it, then remove it with `git worktree remove`",
      );
    const to = tree === (await repository.treeOf(head)) ? head : await repository.commit(tree, head, message);
    await repository.updateRefs([{ ref, to }]);
    await repository.git.run(["worktree", "remove", "--force", this.path]);
  }
}
