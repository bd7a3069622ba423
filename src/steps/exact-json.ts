import { isTooDeep } from "../plan/nesting.js";
import type { Json } from "../plan/plan.js";

const TOKEN = /\\.|"|-?\d[\d.eE+-]*/gs;

const isRounded = (number: string): boolean =>
  /^-?\d+$/.test(number) ? !Number.isSafeInteger(Number(number)) : !Number.isFinite(Number(number));

/** Undefined unless the text is JSON that can be handed on. A number too large to keep, such as a 64-bit id, becomes text. */
export function exactJson(text: string): Json | undefined {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (isTooDeep(value)) return undefined;
  let inString = false;
  const quoted = text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?\d/.test(token) && isRounded(token) ? `"${token}"` : token;
  });
  return quoted.length === text.length ? value : JSON.parse(quoted);
}
