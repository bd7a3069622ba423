import type { ClientContext, NewSessionResponse } from "@agentclientprotocol/sdk";
import { Halt } from "./failure.js";

/** Returns the session's model, as far as the agent tells. Never goes on with another than the wanted one. */
export async function selectModel(
  agent: ClientContext,
  { sessionId, configOptions }: NewSessionResponse,
  wanted: string | undefined,
): Promise<string | undefined> {
  const option = configOptions?.find(({ category }) => category === "model");
  if (option?.type !== "select") {
    if (!wanted) return undefined;
    throw new Halt(
      `offers no choice of model, so it cannot be set to "${wanted}"; remove model, and name it in the provider's args`,
    );
  }
  if (!wanted || wanted === option.currentValue) return option.currentValue;
  const values = option.options
    .flatMap((entry) => ("group" in entry ? entry.options : [entry]))
    .map(({ value }) => value);
  if (!values.includes(wanted))
    throw new Halt(`has no model "${wanted}"; set model to one of: ${values.join(", ")}`);
  await agent.request("session/set_config_option", { sessionId, configId: option.id, value: wanted });
  return wanted;
}
