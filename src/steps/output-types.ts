import type { OutputType } from "../plan/action.js";
import type { Outputs } from "../plan/attempt.js";
import type { Json } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";

function typeOf(value: Json): OutputType {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : (typeof value as OutputType);
}

function fits(value: Json, type: OutputType): boolean {
  if (type === "integer") return Number.isInteger(value);
  return typeOf(value) === type && (type !== "number" || Number.isFinite(value));
}

/** The declared fields of `given`, and what is wrong with them, if anything. */
export function declaredOutputs(
  given: Outputs,
  types: Record<string, OutputType> = {},
): { outputs: Outputs; error?: string } {
  const outputs: Outputs = {};
  const faults: string[] = [];
  for (const [name, type] of Object.entries(types)) {
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    if (value === undefined) faults.push(`missing declared output ${name} (${type})`);
    else if (fits(value, type)) outputs[name] = value;
    else
      faults.push(
        `output ${name} must be ${type}, not the ${typeOf(value)} ${quote(JSON.stringify(value)).slice(1, -1).replaceAll('\\"', '"')}`,
      );
  }
  return { outputs, error: faults.join("; ") || undefined };
}
