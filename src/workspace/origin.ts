import { Refusal } from "../plan/refusal.js";
import { GitError } from "./git.js";
import type { Repository } from "./repository.js";

/** These move only the refs that they are given, whatever the user's configuration adds. */
export const PUSH = ["push", "--quiet", "--no-follow-tags", "--no-signed", "--no-recurse-submodules"];
export const FETCH = [
  "fetch",
  "--quiet",
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--refmap=",
];

export interface RemoteAddress {
  host: string;
  /** Without `.git`, as in `owner/name`. */
  path: string;
  /** An ssh host may be an alias from the user's ssh configuration. */
  ssh: boolean;
}

/** Where a URL or an scp-like address points. Undefined for a folder on this machine. */
export function remoteAddress(url: string): RemoteAddress | undefined {
  const [, scheme, host, port = "", path] =
    /^([a-z][\w+.-]*):\/\/(?:[^/]*@)?([^/]*?)(:\d+)?(?:\/(.*))?$/i.exec(url) ??
    /^()(?:[^/@:]*@)?([^/:]+)():(.*)$/.exec(url) ??
    [];
  if (!host || scheme === "file") return undefined;
  const ssh = !/^https?$/i.test(scheme!);
  return {
    host: host.toLowerCase() + (ssh ? "" : port),
    path: (path ?? "").replace(/^\/+|(\.git)?\/*$/g, ""),
    ssh,
  };
}

/** As the user wrote it, before `insteadOf` rewrites it. */
export async function originUrl({ git }: Repository): Promise<string> {
  const [url] = (await git.text(["config", "--get-all", "remote.origin.url"], { allow: [1] })).split("\n");
  if (url) return url;
  throw new Refusal("the repository has no remote named origin", "add it: git remote add origin URL");
}

async function askOrigin({ git }: Repository, args: string[], input?: string): Promise<string> {
  try {
    return await git.text(args, { interactive: true, input });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new Refusal(`origin could not be read: ${error.stderr}`, "check that `git fetch origin` works");
  }
}

/** Each of origin's branches with its commit, as they are now. */
export async function originBranches(repository: Repository): Promise<Map<string, string>> {
  const listing = await askOrigin(repository, ["ls-remote", "--heads", "origin"]);
  return new Map([...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, tip, name]) => [name!, tip!]));
}

/** Gets the commits of these branches, and moves none of the user's refs. */
function fetchBranches(repository: Repository, names: string[]): Promise<string> {
  const refs = names.map((name) => `refs/heads/${name}\n`).join("");
  return askOrigin(repository, [...FETCH, "--stdin", "origin"], refs);
}

/** How many commits of `commit`'s history are on none of origin's `branches`. They are likely on `likely`. */
export async function countUnpushed(
  repository: Repository,
  commit: string,
  branches: Map<string, string>,
  likely: string,
): Promise<number> {
  const input = [commit, ...[...branches.values()].map((tip) => `^${tip}`), ""].join("\n");
  const count = async (): Promise<number> =>
    Number(await repository.git.text(["rev-list", "--count", "--ignore-missing", "--stdin"], { input }));
  // A tip that this clone has not fetched yet hides all the commits behind it.
  for (const names of [[likely], [...branches.keys()]]) {
    if ((await count()) === 0) return 0;
    await fetchBranches(repository, names);
  }
  return count();
}
