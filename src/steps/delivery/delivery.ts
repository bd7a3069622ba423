import type { Outputs } from "../../plan/attempt.js";
import { messageOf, Refusal } from "../../plan/refusal.js";
import type { Attempt } from "../context.js";
import type { Draft } from "../report.js";
import { checkHealth, watchDeployment } from "./deployment.js";
import { GitHub } from "./github.js";
import { Outgoing } from "./outgoing.js";
import { Pace } from "./pace.js";
import { PullRequestFlow } from "./pull-request.js";
import { targetOf } from "./target.js";

/** Fills in `outputs` as it goes, so that a failure still says how far it came. */
async function deliver(
  attempt: Attempt,
  pace: Pace,
  outputs: Outputs,
): Promise<"skipped" | "pr_ready" | "complete"> {
  const { settings, repository, hostEnv, base } = attempt.task;
  const { merge = false, deploy_workflow, health_url } = settings.delivery ?? {};
  const target = await targetOf(settings, repository, hostEnv);
  const outgoing = new Outgoing(attempt);
  if (await outgoing.matches(base)) {
    outputs.result = "the task changed no file, so there is nothing to deliver";
    pace.say(outputs.result);
    return "skipped";
  }

  const github = new GitHub(attempt, target, pace);
  const flow = new PullRequestFlow(attempt, target.base, outgoing, github, pace);
  let { request, head } = await flow.open();
  outputs.result = request.url;
  request = await flow.awaitChecks(request, head, merge);
  if (request.state !== "MERGED") {
    if (!merge) return "pr_ready";
    request = await flow.merge(request, head);
  }
  outputs.merged = true;
  if (!merge) return "complete";

  if (deploy_workflow) {
    while (!request.mergeCommit) {
      await pace.wait("waiting for GitHub to name the merge commit");
      request = await github.view(request.number);
    }
    await watchDeployment(github, pace, deploy_workflow, request.mergeCommit.oid);
  }
  if (health_url) await checkHealth(health_url, pace, attempt.signal);
  return "complete";
}

/** Takes the task's branch to a pull request and, if the settings say so, on to a healthy deployment. */
export async function runDelivery(attempt: Attempt): Promise<Draft> {
  attempt.startClock();
  const pace = new Pace(attempt);
  const result: Outputs = { result: "" };
  try {
    result.delivery = await deliver(attempt, pace, result);
    return { result };
  } catch (error) {
    attempt.task.signal.throwIfAborted();
    const timedOut = attempt.timedOut();
    if (timedOut === undefined && !(error instanceof Refusal)) throw error;
    const cause = timedOut ? `${timedOut}, or resume the task; it was ${pace.activity}` : messageOf(error);
    return {
      result,
      error: attempt.runner.masker.text(result.merged ? `${result.result} is merged, but: ${cause}` : cause),
    };
  }
}
