import { failure } from "../plan/refusal.js";
import { GitError } from "../workspace/git.js";
import type { Repository } from "../workspace/repository.js";

/** A line, where the commit that last changed it had it. */
export interface Blamed {
  commit: string;
  /** As git prints it. */
  path: string;
  line: number;
}

/** `file` is relative to the repository, and is read as it is in the checkout. */
export async function blame({ git }: Repository, file: string, line: number): Promise<Blamed> {
  // Revisions that the user hides from blame still wrote their lines.
  const args = [
    "blame",
    "--porcelain",
    "--no-ignore-revs-file",
    "--no-textconv",
    "--no-indent-heuristic",
    `-L${line},${line}`,
    "--",
    file,
  ];
  const { bytes } = await git.run(args).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    throw failure(
      `cannot trace ${file}:${line}: ${error.stderr.replace(/^fatal: /, "")}`,
      "name a line of a committed file; for a task's branch, merge or check it out first",
    );
  });
  const [commit = "", original] = bytes.split(" ", 2);
  if (/^0+$/.test(commit))
    throw failure(
      `${file}:${line} has an uncommitted change, which no task made`,
      "stash it to audit the committed line",
    );
  return { commit, line: Number(original), path: /^filename (.*)$/m.exec(bytes)![1]! };
}
