import { DEEPEST_JSON, isTooDeep } from "../plan/nesting.js";
import type { Json } from "../plan/plan.js";
import { messageOf, Refusal } from "../plan/refusal.js";

/** JSON.parse would round such a number without a word. */
function refuseLongNumbers(text: string, flag: string): void {
  const long = text
    .replace(/"(?:[^"\\]+|\\.)*"/g, "")
    .match(/(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g)
    ?.find((digits) => !Number.isSafeInteger(Number(digits)));
  if (long)
    throw new Refusal(`${flag} holds ${long}, which is too large to keep as a number`, "put it in quotes");
}

export function parseArgs(text: string, flag = "--args"): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Refusal(`${flag} is not JSON: ${messageOf(error)}`, `write it as in '{"name": "value"}'`);
  }
  refuseLongNumbers(text, flag);
  return value;
}

export function refuseIfTooDeep(value: unknown, what: string, deepest = DEEPEST_JSON): void {
  if (isTooDeep(value, deepest))
    throw new Refusal(`${what} is nested more than ${deepest} levels deep`, "flatten it");
}
