import { lstatSync, statSync } from "node:fs";
import { decode, type Git } from "./git.js";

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

  /** The marked paths, one character per byte, and those that a merge has left in conflict, even if they were staged since. */
  async find(): Promise<{ marked: string[]; onceUnmerged: string[] }> {
    const stamp = this.#stamp();
    const isAsLeft = stamp === undefined || stamp === this.#unmarked;
    const listing = isAsLeft
      ? ""
      : `\0${(await this.git.run(["ls-files", "-v", "-z", "--cached", "--resolve-undo"])).bytes}`;
    const tagged = (tags: RegExp): string[] => [
      ...new Set([...listing.matchAll(tags)].map((match) => match[1]!)),
    ];
    return {
      marked: tagged(/\0[a-zS] ([^\0]*)/g),
      onceUnmerged: tagged(/\0(?:M |U [^\t]*\t)([^\0]*)/g).map(decode),
    };
  }

  /** Takes the marks off files that exist: one that a sparse checkout left out was not deleted. Returns whether none is left. */
  async clear(marked: string[]): Promise<boolean> {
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
