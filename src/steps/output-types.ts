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

/** Reading JSON has rounded such a number, as it would a 64-bit id. From 10^21 on nobody expects every digit. */
function holdsRounded(value: Json): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsRounded);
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
    else if (holdsRounded(value))
      faults.push(
        `output ${name} holds a whole number above 2^53, which would be rounded; give it as a string`,
      );
    else if (fits(value, type)) outputs[name] = value;
    else
      faults.push(
        `output ${name} must be ${type}, not the ${typeOf(value)} ${quote(JSON.stringify(value)).slice(1, -1).replaceAll('\\"', '"')}`,
      );
  }
  return { outputs, error: faults.join("; ") || undefined };
}
