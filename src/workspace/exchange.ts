/** Origin as the meeting place of machines that work unattended: no call here may ask for a password. */

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../plan/refusal.js";
import { GitError } from "./git.js";
import { FETCH, originUrl, PUSH } from "./origin.js";
import type { Repository } from "./repository.js";

const PROJECT = "refs/horde/project";
const PROBE_SECONDS = 8;
const TRANSFER_SECONDS = 1800;
const REJECTION = /\[(remote )?rejected\]|pack exceeds maximum|HTTP 413/;

/** Trying again may help. */
export class OriginUnreachable extends Refusal {
  constructor(cause: string) {
    super(
      `origin cannot be reached: ${cause}`,
      "check that `git fetch origin` and `git push origin` work here without asking for a password",
      "failed",
    );
  }
}

export class OriginRejection extends Refusal {
  constructor(cause: string) {
    super(
      `origin refused a push: ${cause}`,
      "fix what it reports; it must accept refs under refs/horde/",
      "failed",
    );
  }
}

async function withOrigin({ git }: Repository, args: string[], timeoutSeconds: number): Promise<string> {
  try {
    return await git.text(args, { timeoutSeconds });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const cause = error.stderr.replace(/\s+/g, " ");
    throw REJECTION.test(cause) ? new OriginRejection(cause) : new OriginUnreachable(cause);
  }
}

export async function pushToOrigin(
  repository: Repository,
  refspecs: string[],
  flags: string[] = [],
): Promise<void> {
  await withOrigin(repository, [...PUSH, ...flags, "origin", ...refspecs], TRANSFER_SECONDS);
}

export async function fetchFromOrigin(repository: Repository, refspecs: string[]): Promise<void> {
  await withOrigin(repository, [...FETCH, "origin", ...refspecs], TRANSFER_SECONDS);
}

/** Git LFS uploads in a hook, and horde's pushes run none. */
export async function pushLargeFiles(repository: Repository, commits: readonly string[]): Promise<void> {
  if (commits.length > 0 && existsSync(join(repository.commonDirectory, "lfs", "objects")))
    await withOrigin(repository, ["lfs", "push", "origin", ...commits], TRANSFER_SECONDS);
}

/** A name that all clones of one origin agree on, however they spell its address. The first to ask makes it up. */
export async function projectOf(repository: Repository): Promise<string> {
  const { git } = repository;
  const lookUp = async (): Promise<string> =>
    (await withOrigin(repository, ["ls-remote", "origin", PROJECT], PROBE_SECONDS)).slice(0, 16);
  await originUrl(repository);
  const known = await lookUp();
  if (known) return known;
  const input = `Names this repository to its workers\n\n${randomUUID()}\n`;
  const tree = await git.text(["mktree"], { input: "" });
  const commit = await git.text(["commit-tree", "--no-gpg-sign", tree], { input });
  const refused = await pushToOrigin(repository, [`${commit}:${PROJECT}`]).catch((error) => error);
  // Another clone may have been faster.
  return (await lookUp()) || Promise.reject(refused);
}
