import { failure, messageOf, quote } from "../../plan/refusal.js";
import { WORKFLOW_PATIENCE } from "./checks.js";
import type { GitHub } from "./github.js";
import type { Pace } from "./pace.js";

const HEALTH_TRIES = 5;
const HEALTH_TIMEOUT_MS = 10_000;
const AFTERWARDS = "then resume the task, which will not merge again";

export async function watchDeployment(
  github: GitHub,
  pace: Pace,
  workflow: string,
  commit: string,
): Promise<void> {
  const name = `the workflow ${quote(workflow)}`;
  const deadline = Date.now() + WORKFLOW_PATIENCE * pace.graceMs;
  for (;;) {
    const run = await github.runOf(workflow, commit);
    if (run?.status === "completed") {
      if (run.conclusion === "success") return;
      throw failure(`${name} ended with ${run.conclusion}: ${run.url}`, `run it again, ${AFTERWARDS}`);
    }
    if (!run && Date.now() > deadline)
      throw failure(`${name} did not start for ${commit}`, `check its triggers or start it, ${AFTERWARDS}`);
    await pace.wait(`waiting for ${name} to ${run ? "end" : "start"}`);
  }
}

async function healthFault(url: string, stop: AbortSignal): Promise<string | undefined> {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(new Error("no answer in time")), HEALTH_TIMEOUT_MS);
  try {
    const response = await fetch(url, { signal: AbortSignal.any([stop, request.signal]) });
    await response.body?.cancel();
    return response.ok ? undefined : `status ${response.status}`;
  } catch (error) {
    stop.throwIfAborted();
    return messageOf((error as Error).cause ?? error);
  } finally {
    clearTimeout(timer);
  }
}

export async function checkHealth(url: string, pace: Pace, stop: AbortSignal): Promise<void> {
  pace.say("waiting for health_url to answer");
  for (let tries = 1; ; tries++) {
    const fault = await healthFault(url, stop);
    if (fault === undefined) return;
    if (tries === HEALTH_TRIES)
      throw failure(
        `health_url failed ${tries} times, last with ${fault}`,
        `repair the deployment, ${AFTERWARDS}`,
      );
    await pace.wait();
  }
}
