import { failure, someOf } from "../../plan/refusal.js";
import type { Repository } from "../../workspace/repository.js";
import type { Check, PullRequestStatus } from "./github.js";

const PASSED = ["SUCCESS", "NEUTRAL", "SKIPPED"];
const UNDER_WAY = ["", "PENDING", "EXPECTED"];
/** A workflow that is known to exist gets this many times the usual wait. */
export const WORKFLOW_PATIENCE = 5;

const CI_SETTINGS = [
  ".github/workflows",
  ".appveyor.yml",
  ".buildkite",
  ".circleci",
  ".cirrus.yml",
  ".drone.yml",
  ".gitlab-ci.yml",
  ".semaphore",
  ".teamcity",
  ".travis.yml",
  ".woodpecker",
  ".woodpecker.yml",
  "Jenkinsfile",
  "appveyor.yml",
  "azure-pipelines.yml",
  "buildspec.yml",
  "cloudbuild.yaml",
  "netlify.toml",
  "vercel.json",
];

const nameOf = (check: Check): string => check.name || check.context || "a check";

function verdictOf({ status, conclusion, state }: Check): "passed" | "pending" | "failed" {
  const outcome = (status ? status === "COMPLETED" && conclusion : state) || "";
  if (UNDER_WAY.includes(outcome)) return "pending";
  return PASSED.includes(outcome) ? "passed" : "failed";
}

/** Whether one of the commits has a GitHub Actions workflow that pull requests start. */
export async function hasPullRequestWorkflow({ git }: Repository, commits: string[]): Promise<boolean> {
  const trigger = "^[^#.]*pull_request(_target)?([^._[:alnum:]]|$)";
  const args = ["grep", "--quiet", "--extended-regexp", trigger, ...commits, "--", ".github/workflows"];
  return (await git.run(args, { allow: [1] })).code === 0;
}

/** Whether one of the commits has the settings of a service that reports checks. */
export async function hasCiSettings({ git }: Repository, commits: string[]): Promise<boolean> {
  const listings = commits.map((commit) =>
    git.text(["ls-tree", "--name-only", commit, "--", ...CI_SETTINGS]),
  );
  return (await Promise.all(listings)).some((listing) => listing.trim() !== "");
}

/** Judges a pull request's checks, look by look. No checks may mean that none exist, or that none has reported yet. */
export class CheckWatch {
  #passedBefore: string | undefined;

  constructor(
    private readonly graceMs: number,
    /** The wait for a first check, where GitHub does not block the merge. */
    private readonly firstCheckMs: number,
    /** Nothing is ready until a workflow has reported. */
    private readonly needsWorkflow: boolean,
  ) {}

  /** What there is still to wait for, `elapsedMs` into the watch. Throws if waiting cannot help. */
  awaited(
    { url, mergeStateStatus }: PullRequestStatus,
    checks: Check[],
    elapsedMs: number,
  ): string | undefined {
    const named = (verdict: string): string[] =>
      checks
        .filter((each) => verdictOf(each) === verdict)
        .map(nameOf)
        .sort();
    const [failed, pending, passed] = [named("failed"), named("pending"), named("passed").join("\n")];
    const isSteady = passed === this.#passedBefore;
    this.#passedBefore = passed;
    if (failed.length > 0)
      throw failure(
        `checks failed on ${url}: ${someOf(failed)}`,
        "run them again on GitHub, or commit a fix to the task's branch, then resume the task",
      );
    if (mergeStateStatus === "DIRTY")
      throw failure(
        `${url} conflicts with its base branch`,
        "merge the base into the task's branch, then resume the task",
      );
    if (pending.length > 0) return `the checks ${someOf(pending)}`;
    if (this.needsWorkflow && !checks.some((each) => each.workflowName)) {
      if (elapsedMs < WORKFLOW_PATIENCE * this.graceMs) return "the repository's workflows to report";
      throw failure(
        `the repository has a pull_request workflow, but none has reported on ${url}, so it was not merged`,
        "start or approve the workflow, or merge by hand if none applies, then resume the task",
      );
    }
    // A required check that has not reported shows only as a block.
    const mayBeBlocked = ["BLOCKED", "UNKNOWN"].includes(mergeStateStatus ?? "");
    if (mayBeBlocked && elapsedMs < this.graceMs) return "checks to be reported";
    if (checks.length === 0 && elapsedMs < this.firstCheckMs) return "checks to be reported";
    // The end of one job may start another.
    return isSteady ? undefined : "further checks";
  }
}
