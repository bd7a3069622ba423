import type { OutputType } from "../plan/action.js";
import type { Json } from "../plan/plan.js";

type OutputTypes = Record<string, OutputType>;

const STRICT_TYPES: readonly OutputType[] = ["string", "number", "integer", "boolean"];

function propertiesOf(outputTypes: OutputTypes): Record<string, Json> {
  return {
    result: { type: "string" },
    accepted: { type: "boolean" },
    artifacts: { type: "array", items: { type: "string" } },
    ...Object.fromEntries(Object.entries(outputTypes).map(([name, type]) => [name, { type }])),
  };
}

/** The completion object as a JSON Schema. */
export function completionSchema(outputTypes: OutputTypes): Json {
  const required = [...new Set(["result", "accepted", ...Object.keys(outputTypes)])];
  return { type: "object", properties: propertiesOf(outputTypes), required };
}

/** The same for OpenAI's strict mode, which has no way to say "any array" or "any object". */
export function strictCompletionSchema(outputTypes: OutputTypes): Json | undefined {
  if (!Object.values(outputTypes).every((type) => STRICT_TYPES.includes(type))) return undefined;
  const properties = propertiesOf(outputTypes);
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
