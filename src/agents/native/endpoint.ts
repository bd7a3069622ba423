import type { Executor } from "../../settings/executor.js";

export const TUARA_KEY = "TUARA_API_KEY";
export const AUTO_MODEL = "auto";

const TUARA = { url: "https://tuara.com/router/v1", model: "qwen/qwen3.8-27b" };
const ANTHROPIC = { url: "https://api.anthropic.com/v1", key: "ANTHROPIC_API_KEY" };

/** Where a native agent's requests go, with the defaults filled in. */
export interface Endpoint {
  url: string;
  model: string;
  /** The host's variable that holds the key. */
  keyName?: string;
  /** A server of the user's own may ask for none. */
  needsKey: boolean;
}

export function endpointOf({ kind, provider, base_url, api_key_env, model }: Executor): Endpoint {
  const given = base_url?.replace(/\/+$/, "");
  const needsKey = api_key_env !== undefined || [undefined, TUARA.url, ANTHROPIC.url].includes(given);
  if (kind === "anthropic") {
    // As for the claude provider, an address may leave out `/v1`.
    const url = given ? `${given.replace(/\/v1$/, "")}/v1` : ANTHROPIC.url;
    return { url, model: model ?? AUTO_MODEL, keyName: api_key_env ?? ANTHROPIC.key, needsKey };
  }
  const url = given ?? TUARA.url;
  const inherits = provider === "default" || url === TUARA.url;
  return {
    url,
    model: model ?? (inherits ? TUARA.model : AUTO_MODEL),
    keyName: api_key_env ?? (inherits ? TUARA_KEY : undefined),
    needsKey,
  };
}
