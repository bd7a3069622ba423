import type { Json } from "../plan/plan.js";

/** Deeper values overflow the stack of whatever reads them next. */
const DEEPEST = 256;
const TOKEN = /\\.|["[\]{}]|-?\d[\d.eE+-]*/gs;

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
  let [inString, depth, deepest] = [false, 0, 0];
  const quoted = text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    else if (inString) return token;
    else if ("[{".includes(token)) deepest = Math.max(deepest, ++depth);
    else if ("]}".includes(token)) depth--;
    else if (isRounded(token)) return `"${token}"`;
    return token;
  });
  if (deepest > DEEPEST) return undefined;
  return quoted.length === text.length ? value : JSON.parse(quoted);
}
