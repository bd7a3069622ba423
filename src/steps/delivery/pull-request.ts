import { failure, messageOf, quote, Refusal } from "../../plan/refusal.js";
import type { Attempt } from "../context.js";
import { CheckWatch, hasCiSettings, hasPullRequestWorkflow } from "./checks.js";
import type { GitHub, PullRequest } from "./github.js";
import type { Outgoing } from "./outgoing.js";
import type { Pace } from "./pace.js";
import { describe } from "./text.js";

/** Takes the task's pull request forward. Each move starts from what GitHub has, so any of them can be repeated. */
export class PullRequestFlow {
  constructor(
    private readonly attempt: Attempt,
    private readonly base: string,
    private readonly outgoing: Outgoing,
    private readonly github: GitHub,
    private readonly pace: Pace,
  ) {}

  /** Pushes, publishes and opens whatever is still missing. `head` is the commit that the pull request must have. */
  async open(): Promise<{ request: PullRequest; head: string }> {
    const { outgoing, github, pace } = this;
    pace.say("looking for the branch's pull request");
    const found = await github.find(outgoing.branch);
    if (found) await this.#requireSound(found);
    // After a merge the branch may have been deleted, and must stay so.
    const isMerged = found?.state === "MERGED";
    if (!isMerged) pace.say(`pushing ${outgoing.branch}`);
    const head = isMerged ? found.headRefOid : await outgoing.push();
    await this.#publishRecord();
    return { request: found ?? (await this.#create()), head };
  }

  /** Returns once its checks have passed, or somebody has merged it. */
  async awaitChecks({ number }: PullRequest, head: string, toMerge: boolean): Promise<PullRequest> {
    const { repository, base } = this.attempt.task;
    // The base counts too, or work that deletes a workflow would be merged unchecked.
    const needsWorkflow = toMerge && (await hasPullRequestWorkflow(repository, [head, base]));
    const { graceMs, shortGraceMs } = this.pace;
    const firstCheckMs = (await hasCiSettings(repository, [head, base])) ? graceMs : shortGraceMs;
    const watch = new CheckWatch(graceMs, firstCheckMs, needsWorkflow);
    let since = Date.now();
    for (;;) {
      const request = await this.#requireSound(await this.github.view(number));
      if (request.state === "MERGED") return request;
      // For a moment after a push, GitHub still shows the earlier head and its checks.
      const isBehind = request.headRefOid !== head;
      if (isBehind) since = Date.now();
      const awaited = isBehind
        ? "GitHub to show the push"
        : watch.awaited(request, await this.github.checksOf(request), Date.now() - since);
      if (awaited === undefined) return request;
      await this.pace.wait(`waiting for ${awaited}`);
    }
  }

  /** Returns only once it is merged, which a merge queue puts off. */
  async merge({ number, url }: PullRequest, head: string): Promise<PullRequest> {
    const { github, pace } = this;
    pace.say(`merging ${url}`);
    try {
      await github.squash(number, head, describe(this.attempt));
    } catch (error) {
      // The merge may have happened, and only its answer been lost.
      if ((await this.#requireSound(await github.view(number))).state !== "MERGED") throw error;
    }
    for (;;) {
      const request = await this.#requireSound(await github.view(number));
      if (request.state === "MERGED") return request;
      await pace.wait(`waiting for ${url}, which is queued and not merged yet`);
    }
  }

  async #publishRecord(): Promise<void> {
    this.attempt.signal.throwIfAborted();
    this.pace.say("publishing the task's record");
    try {
      await this.attempt.task.publishRecord();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw failure(`the task's record could not be published: ${messageOf(error)}`, "then resume the task");
    }
  }

  async #create(): Promise<PullRequest> {
    const { github, outgoing } = this;
    this.pace.say("opening the pull request");
    try {
      return await github.view(await github.create(outgoing.branch, describe(this.attempt)));
    } catch (error) {
      // A killed attempt's request may have arrived since, or this one's answer been lost.
      const found = await github.find(outgoing.branch);
      if (!found) throw error;
      return this.#requireSound(found);
    }
  }

  async #requireSound<T extends PullRequest>(request: T): Promise<T> {
    const { url, state, baseRefName, headRefOid } = request;
    if (state === "CLOSED")
      throw failure(`${url} was closed without being merged`, "reopen it, then resume the task");
    if (baseRefName !== this.base)
      throw failure(
        `${url} targets ${quote(baseRefName)}, not ${quote(this.base)}`,
        "change its base back and resume the task, or finish it by hand",
      );
    await this.outgoing.requireOurs(headRefOid, url);
    if (state === "MERGED" && !(await this.outgoing.matches(headRefOid)))
      throw failure(
        `${url} was merged without the task's later commits`,
        `deliver the rest of ${this.outgoing.branch} by hand, or in a new task`,
      );
    return request;
  }
}
