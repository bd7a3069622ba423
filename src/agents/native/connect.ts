import type { LanguageModel } from "ai";
import { Refusal, someOf } from "../../plan/refusal.js";
import type { AgentRequest } from "../agent.js";
import { listOf, parseEvent, textOf } from "../events.js";
import { bounded } from "./bounded-response.js";
import { AUTO_MODEL, endpointOf } from "./endpoint.js";

const ANTHROPIC_VERSION = "2023-06-01";

export type Model = Exclude<LanguageModel, string>;

/** Adds the user's fields to each request. A redirect is not followed, since the key would go along. */
function fetchWith(fields: Record<string, unknown>, streams = false): typeof fetch {
  return async (url, init) => {
    const body = JSON.stringify({ ...JSON.parse(String(init?.body)), ...fields });
    return bounded(await fetch(url, { ...init, body, redirect: "manual" }), streams);
  };
}

async function soleModel({ executor, signal }: AgentRequest, url: string, key = ""): Promise<string> {
  const headers: Record<string, string> =
    executor.kind === "anthropic"
      ? { "x-api-key": key, "anthropic-version": ANTHROPIC_VERSION }
      : { ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(`${url}/models`, { headers, signal, redirect: "manual" });
  const responseBody = await bounded(response, false).text();
  if (!response.ok) {
    // In the shape of the SDK's errors, so that both are read alike.
    throw Object.assign(new Error("its models could not be listed"), {
      statusCode: response.status,
      responseHeaders: Object.fromEntries(response.headers),
      responseBody,
    });
  }
  const ids = listOf(parseEvent(responseBody.trim())?.data).flatMap(({ id }) => textOf(id) ?? []);
  if (ids.length === 1) return ids[0]!;
  throw new Refusal(
    `model "auto" takes an endpoint's only model, and ${url} has ${someOf(ids) || "none"}`,
    `set model in [providers.${executor.provider}]`,
  );
}

export async function connect(request: AgentRequest): Promise<Model> {
  const { executor, hostEnv } = request;
  const { url: baseURL, model, keyName } = endpointOf(executor);
  const apiKey = (keyName && hostEnv[keyName]?.trim()) || undefined;
  const id = model === AUTO_MODEL ? await soleModel(request, baseURL, apiKey) : model;
  const fetch = fetchWith({ max_price: executor.max_price, ...executor.extra_body }, executor.stream);
  if (executor.kind === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    // Given no key, the SDK would take one from this process's environment.
    return createAnthropic({ baseURL, apiKey: apiKey ?? "", fetch })(id);
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ name: "endpoint", baseURL, apiKey, fetch, includeUsage: true })(id);
}
