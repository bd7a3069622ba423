import { lstatSync, statSync } from "node:fs";
import type { Git } from "./git.js";

/**
 * Index entries that a step marked `assume-unchanged` or `skip-worktree`. Git neither sees
 * edits to such files nor resets them, so a mark would lose work, this step's or the next one's.
 */
export class IndexMarks {
  /** The index as horde last left it, without marks. Most steps never write it. */
  #unmarked: string | undefined;

  constructor(
    private readonly git: Git,
    private readonly indexFile: string,
    private readonly directory: string,
  ) {}

  noteUnmarked(): void {
    this.#unmarked = this.#stamp();
  }

  /** The marked paths, one character per byte. */
  async find(): Promise<string[]> {
    const stamp = this.#stamp();
    if (stamp === undefined || stamp === this.#unmarked) return [];
    const { bytes } = await this.git.run(["ls-files", "-v", "-z"]);
    return [...`\0${bytes}`.matchAll(/\0[a-zS] ([^\0]*)/g)].map((match) => match[1]!);
  }

  /** Takes the marks off files that exist: one that a sparse checkout left out was not deleted. Returns whether none is left. */
  async clear(): Promise<boolean> {
    const marked = await this.find();
    const folder = Buffer.from(`${this.directory}/`).toString("latin1");
    const present = marked.filter((path) =>
      lstatSync(Buffer.from(folder + path, "latin1"), { throwIfNoEntry: false }),
    );
    const input = Buffer.from(present.map((path) => `${path}\0`).join(""), "latin1");
    for (const flag of present.length > 0 ? ["--no-assume-unchanged", "--no-skip-worktree"] : []) {
      await this.git.run(["update-index", flag, "-z", "--stdin"], { input });
    }
    return present.length === marked.length;
  }

  #stamp(): string | undefined {
    const stats = statSync(this.indexFile, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  }
}
