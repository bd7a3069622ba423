import { failure } from "../plan/refusal.js";
import { decode, GitError } from "./git.js";
import { branchOf } from "./names.js";
import type { Repository } from "./repository.js";
import { overriddenSetting } from "./user-config.js";

const signedRefs = (task: string): string => `refs/horde/signed/${task}`;

export async function signsCommits({ git }: Repository): Promise<boolean> {
  return (await overriddenSetting(git, "commit.gpgSign", "bool")) === "true";
}

/** Each of the task's commits that has a signed copy, with that copy. */
export async function signedCopies({ git }: Repository, task: string): Promise<Map<string, string>> {
  const format = "--format=%(refname:lstrip=-1) %(objectname)";
  const lines = (await git.text(["for-each-ref", format, signedRefs(task)])).split("\n").filter(Boolean);
  return new Map(lines.map((line) => line.split(" ") as [string, string]));
}

async function signedCopy({ git }: Repository, commit: string, copies: Map<string, string>): Promise<string> {
  const { bytes } = await git.run(["cat-file", "commit", commit]);
  const headersEnd = bytes.indexOf("\n\n");
  const headers = decode(bytes.slice(0, headersEnd));
  const parents = [...headers.matchAll(/^parent (\w+)$/gm)].map(([, parent]) => parent!);
  const newParents = parents.map((parent) => copies.get(parent) ?? parent);
  if (/^gpgsig/m.test(headers) && newParents.join() === parents.join()) return commit;
  const [, name = "", email = "", date = ""] = /^author (.*?) ?<(.*)> (.*)$/m.exec(headers) ?? [];
  try {
    return await git.text(
      ["commit-tree", "--gpg-sign", ...newParents.flatMap((parent) => ["-p", parent]), `${commit}^{tree}`],
      {
        input: Buffer.from(bytes.slice(headersEnd + 2), "latin1"),
        env: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` },
        interactive: true,
      },
    );
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw failure(
      `commit.gpgsign is set, and git could not sign: ${error.stderr}`,
      "unlock your key so that `git commit -S` works, then resume the task",
    );
  }
}

/** The signed copy of `head`. A signature differs each time, so copies are remembered: a repeat pushes the same commits. */
export async function signedHead(
  repository: Repository,
  task: string,
  base: string,
  head: string,
): Promise<string> {
  const copies = await signedCopies(repository, task);
  // What a person merged in from origin's other branches is not the task's to sign.
  const published = ["--not", base, `--exclude=origin/${branchOf(task)}`, "--remotes=origin"];
  const commits = await repository.git.text(["rev-list", "--reverse", "--topo-order", head, ...published]);
  for (const commit of commits.split("\n").filter((each) => each && !copies.has(each))) {
    const copy = await signedCopy(repository, commit, copies);
    await repository.updateRefs([{ ref: `${signedRefs(task)}/${commit}`, to: copy }]);
    copies.set(commit, copy);
  }
  return copies.get(head) ?? head;
}
