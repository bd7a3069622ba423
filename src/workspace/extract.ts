import { mkdirSync, mkdtempSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { Git } from "./git.js";
import type { Repository } from "./repository.js";

const LINK_MODE = "120000";
/** As many as Linux follows. */
const MOST_LINKS = 40;

/** Chosen files of a commit, in a scratch folder. It has its own index, so the user's is left alone. */
export class Extract {
  readonly #files: string[] = [];
  readonly #links = new Set<string>();

  private constructor(
    readonly root: string,
    private readonly git: Git,
  ) {}

  /** The folder is gone once `work` has ended. */
  static async of<T>(
    repository: Repository,
    commit: string,
    work: (extract: Extract) => Promise<T>,
  ): Promise<T> {
    const scratch = realpathSync(mkdtempSync(join(tmpdir(), "horde-revision-")));
    try {
      const root = join(scratch, "files");
      mkdirSync(root);
      const extract = new Extract(root, repository.git.with({ GIT_INDEX_FILE: join(scratch, "index") }));
      await extract.#open(commit);
      return await work(extract);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** Adds files and folders, with what their links lead to. Paths that the commit lacks are passed over. */
  async add(paths: string[]): Promise<void> {
    const wanted = new Set(paths.map((path) => this.#follow(path)));
    const isWanted = (file: string): boolean =>
      file !== "." && (wanted.has(file) || isWanted(posix.dirname(file)));
    // A set's iteration also reaches what is added on the way.
    for (const path of wanted)
      for (const link of this.#links) if (link.startsWith(`${path}/`)) wanted.add(this.#follow(link));
    if (wanted.size > 0) await this.#write(this.#files.filter(isWanted));
  }

  async #open(commit: string): Promise<void> {
    // A split index would leave its shared part in the user's git folder.
    await this.git.run(["-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit]);
    const listing = await this.git.text(["ls-tree", "-r", "-z", "--full-tree", commit]);
    for (const entry of listing.split("\0").slice(0, -1)) {
      const path = entry.slice(entry.indexOf("\t") + 1);
      if (entry.startsWith(LINK_MODE)) this.#links.add(path);
      else this.#files.push(path);
    }
    await this.#write([...this.#links]);
  }

  async #write(files: string[]): Promise<void> {
    if (files.length === 0) return;
    const options = ["--force", "--ignore-skip-worktree-bits", `--prefix=${this.root}/`, "-z", "--stdin"];
    await this.git.run(["-c", "core.symlinks=true", "checkout-index", ...options], {
      input: files.join("\0"),
    });
  }

  /** The path with the commit's links in it replaced by their targets. */
  #follow(path: string, hops = 0): string {
    const parts = posix.normalize(path).replace(/\/$/, "").split("/");
    for (let length = 1; length <= parts.length && hops < MOST_LINKS; length++) {
      const link = parts.slice(0, length).join("/");
      if (!this.#links.has(link)) continue;
      const target = readlinkSync(join(this.root, link));
      return this.#follow(posix.join(posix.dirname(link), target, ...parts.slice(length)), hops + 1);
    }
    return parts.join("/");
  }
}
