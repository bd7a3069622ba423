/** Turns the files of a worktree, in whatever state a step has left it, into a commit. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { someOf } from "../plan/refusal.js";
import { removeIfThere } from "../process/files.js";
import type { Additions } from "./additions.js";
import { type Change, GITLINK, parseChanges, RAW_DIFF } from "./changes.js";
import { pathsIn } from "./copies.js";
import { type Git, GitError, PREVIOUS_OUTPUT } from "./git.js";
import type { IndexMarks } from "./index-marks.js";
import { phantomsAmong } from "./phantoms.js";
import { removeFolder } from "./remove-folder.js";
import { commitTree, type Repository } from "./repository.js";
import { checkSubmodules, declaredSubmodules, hasSubmodules } from "./submodules.js";
import { leaveBranch, unfinishedFault, withMarkers } from "./unfinished.js";

export const STALE_LOCKS = ["index.lock", "HEAD.lock"];

/** A worktree's files: how they differ from the commit that it started from, and if they do, a commit of them. */
export interface Snapshot {
  commit?: string;
  changes: Change[];
  /** Why these files are not finished work, if they are not. */
  fault?: string;
  /** What an attempt that goes on from them must know. */
  doubts: { strayed?: true; conflicted?: string[] };
}

interface Parts {
  repository: Repository;
  git: Git;
  directory: string;
  gitDirectory: string;
  additions: Additions;
  marks: IndexMarks;
}

interface Request {
  base: string;
  message: string;
  staging: string[][];
  untracked: "counts" | "is ignored";
  conflicted: readonly string[];
}

export class Snapshots {
  constructor(private readonly parts: Parts) {}

  /** Everything that git does not ignore, committed or not. `conflicted` names files that earlier attempts left with markers. */
  ofAll(base: string, message: string, conflicted: readonly string[]): Promise<Snapshot> {
    const staging = [["add", "--all", "--sparse"]];
    return this.#take({ base, message, staging, untracked: "counts", conflicted });
  }

  /** Tracked and staged files, and those of `also` that exist. */
  ofTracked(base: string, message: string, also: readonly string[]): Promise<Snapshot> {
    const present = also.filter((path) => existsSync(join(this.parts.directory, path)));
    const staging = [
      ["add", "--update"],
      ...(present.length > 0 ? [["add", "--force", "--", ...present]] : []),
    ];
    return this.#take({ base, message, staging, untracked: "is ignored", conflicted: [] });
  }

  async #take(request: Request): Promise<Snapshot> {
    const { repository, git, directory, gitDirectory, additions, marks } = this.parts;
    const { base } = request;
    for (const name of STALE_LOCKS) removeIfThere(join(gitDirectory, name));
    const { marked, onceUnmerged } = await marks.find();
    const isUnmarked = await marks.clear(marked);
    const conflicted = withMarkers(directory, [...onceUnmerged, ...request.conflicted]);
    const [unfinished, switched] = [
      unfinishedFault(gitDirectory, conflicted),
      await leaveBranch(git, gitDirectory, base),
    ];
    const nested: string[] = [];
    let work = await this.#commit(request, request.staging).catch(async (error) => {
      // Git cannot add a repository that has no commit yet.
      if (!(error instanceof GitError) || request.untracked !== "counts") throw error;
      const folders = pathsIn(await git.text(["ls-files", "-z", "--others", "--exclude-standard"]))
        .filter((path) => path.endsWith("/"))
        .map((path) => path.slice(0, -1));
      nested.push(...(await this.#unnest(folders)));
      if (nested.length === 0) throw error;
      return this.#commit(request, request.staging);
    });
    const linked = await this.#unnest(
      work.changes
        .filter(({ mode, oldMode }) => mode === GITLINK && oldMode !== GITLINK)
        .map(({ path }) => path),
    );
    nested.push(...linked);
    if (linked.length > 0)
      work = await this.#commit(request, [
        ["update-index", "--force-remove", "--", ...linked],
        ["add", "--sparse", "--", ...linked],
      ]);
    const noWork = [...phantomsAmong(work.changes, directory), ...additions.movedCopiesAmong(work.changes)];
    if (noWork.length > 0) {
      await git.run(["reset", "--quiet", base, "--pathspec-from-file=-", "--pathspec-file-nul"], {
        input: noWork.join("\0"),
      });
      work = await this.#commit(request, []);
    }
    if (isUnmarked) marks.noteUnmarked();
    if (hasSubmodules(directory))
      await checkSubmodules(
        { base: repository.git, own: git, directory, original: repository.root },
        work.changes,
        request.untracked,
      );
    const nesting =
      nested.length > 0
        ? `it made a nested git repository in ${someOf(nested)}; leave out its .git folder, or add it as a submodule`
        : undefined;
    return {
      ...work,
      fault: unfinished ?? switched ?? nesting,
      doubts: {
        strayed: switched ? true : undefined,
        conflicted: conflicted.length > 0 ? conflicted : undefined,
      },
    };
  }

  /** Git would hold only the name of a commit that goes with the worktree. Without its `.git`, it holds the files. */
  async #unnest(repositories: string[]): Promise<string[]> {
    const declared = repositories.length > 0 ? await declaredSubmodules(this.parts.git) : [];
    const nested = repositories.filter((path) => !declared.some((submodule) => submodule.path === path));
    for (const path of nested) removeFolder(join(this.parts.directory, path, ".git"));
    return nested;
  }

  async #commit(
    { base, message }: Request,
    staging: string[][],
  ): Promise<Pick<Snapshot, "commit" | "changes">> {
    const foreign = this.parts.additions.paths;
    const commands = [
      ...staging,
      ...(foreign.length > 0 ? [["reset", "--quiet", base, "--", ...foreign]] : []),
      ["write-tree"],
      commitTree(PREVIOUS_OUTPUT, base),
      ["diff-index", "--cached", ...RAW_DIFF, base, "--"],
    ];
    const { bytes } = await this.parts.git.chain(commands, { input: message });
    const changes = parseChanges(bytes);
    return { commit: changes.length > 0 ? bytes.split("\n", 2)[1] : undefined, changes };
  }
}
