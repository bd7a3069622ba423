import { execFileSync } from "node:child_process";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const TOKEN = "dummy-github-token-0123456789";

export const checkRun = (conclusion: string, name = "test") => ({
  __typename: "CheckRun",
  name,
  workflowName: "CI",
  status: conclusion ? "COMPLETED" : "IN_PROGRESS",
  conclusion,
});

/** A server on loopback that ends with the test. Returns its address. */
export async function serve(
  answer: (request: IncomingMessage, body: string, response: ServerResponse) => unknown,
) {
  const server = createServer(async (request, response) => answer(request, await text(request), response));
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The next of a list of answers. The last one repeats. */
export const next = <T>(answers: T[]): T => (answers.length > 1 ? answers.shift()! : answers[0]!);

interface Pull {
  number: number;
  branch: string;
  base: string;
  title: string;
  body: string;
  state: string;
  head?: string;
  mergeCommit?: string;
}

/** What GitHub keeps of one repository, over a real bare one. It lets mistakes happen twice, so that tests can count them. */
export class Hub {
  readonly pulls: Pull[] = [];
  /** The checks that each look at a pull request finds. */
  checks: object[][] = [[checkRun("SUCCESS")]];
  /** The checks last shown before each merge. */
  readonly merges: object[][] = [];
  /** The deploy workflow's conclusion at each look: null before it starts, empty while it runs. */
  deployments: (string | null)[] = ["success"];
  /** With a merge queue, a merge waits here until the test calls it. */
  queue: (() => void)[] | undefined;
  #shown: object[] = [];

  constructor(readonly directory: string) {}

  git(...args: string[]): string {
    const identity = ["-c", "user.name=Hub", "-c", "user.email=hub@example.invalid"];
    const options = { cwd: this.directory, env: { PATH: process.env.PATH }, encoding: "utf8" } as const;
    return execFileSync("git", [...identity, ...args], options).trimEnd();
  }

  tip(branch: string): string {
    return this.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  }

  create(fields: Pick<Pull, "branch" | "base" | "title" | "body">) {
    if (!this.tip(fields.branch)) throw new Error("Head ref must be a branch");
    const pull = { ...fields, number: this.pulls.length + 1, state: "OPEN" };
    this.pulls.push(pull);
    return this.describe(pull);
  }

  describe(pull: Pull) {
    if (pull.state === "OPEN") pull.head = this.tip(pull.branch);
    return {
      id: `PR_${pull.number}`,
      number: pull.number,
      url: `http://github.localhost/acme/shop/pull/${pull.number}`,
      title: pull.title,
      state: pull.state,
      baseRefName: pull.base,
      headRefName: pull.branch,
      headRefOid: pull.head,
      isCrossRepository: false,
      mergeStateStatus: "CLEAN",
      mergeCommit: pull.mergeCommit ? { oid: pull.mergeCommit } : null,
    };
  }

  list(branch: string) {
    return this.pulls.filter((pull) => pull.branch === branch).map((pull) => this.describe(pull));
  }

  lookAtChecks(): object[] {
    this.#shown = next(this.checks);
    return this.#shown;
  }

  /** Squashes it and deletes its branch. */
  merge(number: number, expectedHead: string, message: string): void {
    const pull = this.pulls[number - 1]!;
    if (this.describe(pull).headRefOid !== expectedHead) throw new Error("Head branch was modified");
    const squash = () => {
      const tree = this.git("merge-tree", "--write-tree", pull.base, expectedHead);
      pull.mergeCommit = this.git("commit-tree", "-p", pull.base, "-m", message, tree);
      pull.state = "MERGED";
      this.git("update-ref", `refs/heads/${pull.base}`, pull.mergeCommit);
      this.git("update-ref", "-d", `refs/heads/${pull.branch}`);
      this.merges.push(this.#shown);
    };
    if (this.queue) this.queue.push(squash);
    else squash();
  }

  runs(commit: string) {
    const conclusion = next(this.deployments);
    if (conclusion === null || !this.pulls.some((pull) => pull.mergeCommit === commit)) return [];
    const url = "http://github.localhost/acme/shop/actions/runs/7";
    return [{ status: conclusion ? "completed" : "in_progress", conclusion, url }];
  }
}

/** Gives a repository a bare origin under a GitHub address, which git rewrites to the folder. */
export function hubFor(git: (...args: string[]) => string, directory: string): Hub {
  const url = "http://github.localhost/acme/shop.git";
  git("init", "--quiet", "--bare", "--initial-branch=main", directory);
  git("remote", "add", "origin", url);
  git("config", `url.${directory}.insteadOf`, url);
  git("push", "--quiet", "origin", "HEAD:refs/heads/main");
  return new Hub(directory);
}

export const DELIVERY = {
  enabled: true,
  merge: true,
  repository: "acme/shop",
  base: "main",
  poll_seconds: 0.01,
  checks_wait_seconds: 30,
};
