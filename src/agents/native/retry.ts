import { setTimeout as sleep } from "node:timers/promises";
import type { AgentReply, AgentRequest } from "../agent.js";
import { describeFailure } from "../failure.js";
import { endpointOf } from "./endpoint.js";
import type { ProviderError } from "./provider-error.js";

const MOST_RETRIES = 4;
const FIRST_WAIT_MS = 1000;
/** Past this, the slot is better given back to the scheduler. */
const LONGEST_WAIT_MS = 60_000;

/** Waits before a request that has failed `failures` times in a row is sent again. False if it should not be. */
export async function waitToRetry(
  { runner, signal }: AgentRequest,
  { cause, status, retryAfterMs }: ProviderError,
  failures: number,
): Promise<boolean> {
  const wait = retryAfterMs ?? FIRST_WAIT_MS * 2 ** (failures - 1);
  if ((cause !== "busy" && cause !== "cut") || failures > MOST_RETRIES || wait > LONGEST_WAIT_MS)
    return false;
  const why = status ? `HTTP ${status}` : "the connection failed";
  runner.log(`[retry] ${failures} of ${MOST_RETRIES} in ${wait / 1000} s: ${why}`);
  await sleep(wait, undefined, { signal });
  return true;
}

function adviceFor({ cause, status = 0 }: ProviderError, url: string, streams = false): string | undefined {
  if (cause === "spent") return "check the account's credit, or give the role a fallback";
  if (cause === "cut")
    return `check the network and that ${url} is up; ${streams ? "an endpoint that cannot stream needs stream = false" : "a slow model needs stream = true"}`;
  if (status >= 300 && status < 400) return "set base_url to the address that it redirects to";
  if (status === 400 || status === 413 || status === 422)
    return "check that the model takes tools, and the provider's max_tokens and extra_body; split a step that outgrows the model's context";
  return status === 0 ? `check that ${url} is the address of the provider's API` : undefined;
}

/** How an attempt ends on a request that is not sent again. */
export function giveUp(
  { executor, runner }: AgentRequest,
  error: ProviderError,
): Pick<AgentReply, "error" | "unavailable"> {
  const { url, keyName } = endpointOf(executor);
  const { cause, status, retryAfterMs } = error;
  // An endpoint may echo the key that it rejects.
  const message = runner.masker.text(error.message);
  const signIn = keyName
    ? `check the key in ${keyName}`
    : `name the key's variable in api_key_env of [providers.${executor.provider}]`;
  const failure = { message, status, advice: adviceFor(error, url, executor.stream) };
  return {
    error: describeFailure(`provider "${executor.provider}"`, failure, signIn),
    ...(cause === "busy" && { unavailable: { retryAfterMs } }),
  };
}
