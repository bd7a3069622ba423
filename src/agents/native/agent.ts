import type { Executor } from "../../settings/executor.js";
import type { Agent, Unmet } from "../agent.js";
import { missingKey } from "../auth.js";
import { unenforceableCap } from "../cost-cap.js";
import { AUTO_MODEL, endpointOf } from "./endpoint.js";

/** The parts of a request that the loop must control. */
const OWN_FIELDS = ["model", "messages", "system", "tools", "stream"];

function unmetByAnthropic(executor: Executor): Unmet | undefined {
  const { role, provider, base_url, max_price } = executor;
  if (!base_url && endpointOf(executor).model === AUTO_MODEL)
    return {
      message: `provider "${provider}" names no model`,
      hint: `set model in [providers.${provider}]`,
    };
  if (max_price !== undefined)
    return {
      message: `role "${role}" has max_price, which Anthropic's API does not take`,
      hint: "remove it, and bound the task with a budget of tokens",
    };
  return unenforceableCap(executor);
}

function unmetSettings(executor: Executor): Unmet | undefined {
  const { role, provider, program, extra_body = {} } = executor;
  const url = URL.parse(endpointOf(executor).url);
  if (!url || url.username || url.password)
    return {
      message: `the base_url of provider "${provider}" is not a URL, or holds a password`,
      hint: "write it as https://host/v1, and name the key's variable in api_key_env",
    };
  if (program !== undefined)
    return {
      message: `role "${role}" has a program, but its provider "${provider}" is an HTTP endpoint`,
      hint: 'remove program, or use a provider of kind "command"',
    };
  const field = OWN_FIELDS.find((name) => name in extra_body);
  if (field)
    return {
      message: `the extra_body of role "${role}" sets "${field}", which horde writes itself`,
      hint: "remove it; model and stream are settings of their own",
    };
  return executor.kind === "anthropic" ? unmetByAnthropic(executor) : undefined;
}

/** Horde's own tool loop, over OpenAI's chat format or Anthropic's messages. */
export const native: Agent = {
  secretNames(executor) {
    const { keyName } = endpointOf(executor);
    return keyName ? [keyName] : [];
  },

  unmet(executor, hostEnv) {
    const { keyName, needsKey } = endpointOf(executor);
    return (needsKey ? missingKey(executor, keyName!, hostEnv) : undefined) ?? unmetSettings(executor);
  },

  meters: (executor) => ({
    // Under a cap, a response without a cost fails the attempt, so none goes uncounted.
    cost:
      executor.kind === "tuara" &&
      (executor.max_api_cost_usd !== undefined ||
        URL.parse(endpointOf(executor).url)?.hostname === "openrouter.ai"),
    tokens: true,
  }),

  async run(request) {
    const { Conversation } = await import("./conversation.js");
    return new Conversation(request).run();
  },
};
