import * as z from "zod/mini";
import { failure, quote, type Refusal } from "../../plan/refusal.js";
import type { Exit } from "../../process/runner.js";
import type { Attempt } from "../context.js";
import { githubAccess } from "./access.js";
import type { Pace } from "./pace.js";
import type { Target } from "./target.js";

const READ_TRIES = 3;
/** The exit code of `gh pr checks` while some are under way. */
const CHECKS_PENDING = 8;
const PLAIN = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };

const text = z.nullish(z.string());

const pullRequest = z.object({
  number: z.number(),
  url: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  baseRefName: z.string(),
  headRefOid: z.string(),
  isCrossRepository: z.optional(z.boolean()),
  mergeCommit: z.nullish(z.object({ oid: z.string() })),
});
export type PullRequest = z.infer<typeof pullRequest>;

/** A check run has the first four fields; a commit status has `context` and `state`. */
const check = z.object({
  name: text,
  workflowName: text,
  status: text,
  conclusion: text,
  context: text,
  state: text,
});
export type Check = z.infer<typeof check>;

const pullRequestStatus = z.extend(pullRequest, {
  mergeStateStatus: text,
  statusCheckRollup: z.nullish(z.array(check)),
});
export type PullRequestStatus = z.infer<typeof pullRequestStatus>;

const workflowRun = z.object({ status: z.string(), conclusion: text, url: z.string() });

const fieldsOf = ({ shape }: { shape: object }): string[] => ["--json", Object.keys(shape).join(",")];

export interface Text {
  title: string;
  body: string;
}

/** What delivery asks of gh. It takes the word after an option as the value, even one that starts with a dash. */
export class GitHub {
  constructor(
    private readonly attempt: Attempt,
    private readonly target: Target,
    private readonly pace: Pace,
  ) {}

  /** The branch's own pull request: an open one, else a merged one, else a closed one. */
  async find(branch: string): Promise<PullRequest | undefined> {
    const args = ["pr", "list", "--head", branch, "--state", "all", ...fieldsOf(pullRequest)];
    // A fork may have a branch of the same name.
    const own = (await this.#read(args, z.array(pullRequest))).filter((each) => !each.isCrossRepository);
    return ["OPEN", "MERGED", "CLOSED"].flatMap((state) => own.filter((each) => each.state === state))[0];
  }

  view(numberOrUrl: number | string): Promise<PullRequestStatus> {
    return this.#read(["pr", "view", String(numberOrUrl), ...fieldsOf(pullRequestStatus)], pullRequestStatus);
  }

  /** A wrapper may leave the list of checks out, which must not pass for having none. */
  async checksOf({ number, statusCheckRollup }: PullRequestStatus): Promise<Check[]> {
    if (statusCheckRollup !== undefined) return statusCheckRollup ?? [];
    const { code, tail } = await this.#start(["pr", "checks", String(number)]);
    if (tail.includes("no checks reported")) return [];
    const state = code === 0 ? "SUCCESS" : code === CHECKS_PENDING ? "PENDING" : "FAILURE";
    return [{ name: "see `gh pr checks`", workflowName: "unknown", state }];
  }

  /** Returns its number. */
  async create(branch: string, { title, body }: Text): Promise<number> {
    const args = ["pr", "create", "--head", branch, "--base", this.target.base, "--title", title];
    const output = await this.#run([...args, "--body", body]);
    const number = /\/pull\/(\d+)\s*$/.exec(output)?.[1];
    if (!number) throw this.#unreadable(args, output);
    return Number(number);
  }

  /** Where the base has a merge queue, this only joins it. */
  async squash(number: number, head: string, { title, body }: Text): Promise<void> {
    const message = ["--subject", `${title} (#${number})`, "--body", body];
    await this.#run(["pr", "merge", String(number), "--squash", "--match-head-commit", head, ...message]);
  }

  /** The workflow's newest run for the commit. */
  async runOf(workflow: string, commit: string): Promise<z.infer<typeof workflowRun> | undefined> {
    const args = [
      "run",
      "list",
      "--workflow",
      workflow,
      "--commit",
      commit,
      "--limit",
      "1",
      ...fieldsOf(workflowRun),
    ];
    return (await this.#read(args, z.array(workflowRun)))[0];
  }

  /** Reads are safe to repeat, and a long watch should outlast one bad answer. */
  async #read<T>(args: string[], schema: z.ZodMiniType<T>, tries = READ_TRIES): Promise<T> {
    let output: string;
    try {
      output = await this.#run(args);
    } catch (error) {
      if (tries === 1) throw error;
      await this.pace.wait();
      return this.#read(args, schema, tries - 1);
    }
    try {
      return schema.parse(JSON.parse(output));
    } catch {
      throw this.#unreadable(args, output);
    }
  }

  #start(args: string[], onLine?: (line: string) => void): Promise<Exit> {
    const { runner, task } = this.attempt;
    return runner.run({
      argv: [this.target.program, ...args, "--repo", this.target.repository],
      // Away from the checkout, gh has no local branch to read, switch or delete.
      cwd: runner.directory,
      env: { ...githubAccess(task.hostEnv), ...PLAIN },
      onLine,
    });
  }

  async #run(args: string[]): Promise<string> {
    const lines: string[] = [];
    const exit = await this.#start(args, (line) => lines.push(line));
    if (exit.fault === undefined) return lines.join("\n");
    throw failure(
      `gh ${args[0]} ${args[1]} ${exit.fault}: ${exit.tail.trim()}`,
      "fix what it reports (`gh auth status` checks your login), then resume the task",
    );
  }

  #unreadable(args: string[], output: string): Refusal {
    return failure(
      `gh ${args[0]} ${args[1]} gave an answer that horde cannot read: ${quote(output)}`,
      "check that delivery.program is a current GitHub CLI, then resume the task",
    );
  }
}
