import { isTable } from "../formats/is-table.js";
import type { Settings } from "../settings/schema.js";
import { maskerFor } from "../steps/secrets.js";

const MASK = "***";
/** Not `max_tokens`, nor a name that ends in `_env`. */
const SECRET_NAME = /(key|token|secret|password|authorization)$/i;

function hideText(text: string, name: string): string {
  if (SECRET_NAME.test(name)) return MASK;
  // A webhook's path is its password.
  if (name === "webhook") return text.replace(/^(\w+:\/\/)(?:[^/]*@)?([^/?#]*).*$/s, `$1$2/${MASK}`);
  return text
    .replace(/(:\/\/)[^/\s]*@/g, `$1${MASK}@`)
    .replace(/(:\/\/[^\s?]*\?)\S+/g, `$1${MASK}`)
    .replace(/((?:key|token|secret|password)=|bearer )\S+/gi, `$1${MASK}`);
}

function hide(value: unknown, name: string): unknown {
  if (typeof value === "string") return hideText(value, name);
  // In an argv, the option before a word names it.
  if (Array.isArray(value))
    return value.map((item, at) => hide(item, /^-[\w-]+$/.test(String(value[at - 1])) ? value[at - 1] : ""));
  if (!isTable(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, hide(inner, key)]));
}

/** Settings should only name secrets, but a URL, an argv or `extra_body` can hold one. */
export const withoutSecrets = (settings: Settings, hostEnv: NodeJS.ProcessEnv): Settings =>
  maskerFor(settings, hostEnv).json(hide(settings, "") as Settings);
