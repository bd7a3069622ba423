import type * as z from "zod/mini";
import type { Finding, KeyPath } from "../compiler/diagnostic.js";
import { suggest } from "../plan/nearest.js";
import { quote } from "../plan/refusal.js";
import { isTable } from "./is-table.js";

export type Issue = z.core.$ZodIssue;
const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "an array",
  object: "a table",
  record: "a table",
};

/** Keys of other tools, or of plain speech, and what they are called here. */
const SYNONYMS: Record<string, string> = {
  depends_on: "needs",
  dependencies: "needs",
  after: "needs",
  prompt: "instructions",
  run: "command",
  cmd: "command",
  retries: "attempts",
  retry: "attempts",
  name: "id",
  type: "kind",
};

function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return "an array";
  return isTable(value) ? "a table" : value instanceof Date ? "a date" : String(value);
}

export const labelOf = (path: KeyPath): string => {
  const key = path.findLast((part) => typeof part === "string");
  return typeof path.at(-1) === "number" ? `an entry of ${key}` : String(key);
};

export const synonymOf = (key: string, known: readonly string[]): string =>
  Object.hasOwn(SYNONYMS, key) && known.includes(SYNONYMS[key]!) ? SYNONYMS[key]! : key;

export function unknownKey(key: string, known: readonly string[]): Finding {
  const otherwise =
    known.length <= 8
      ? `the keys here are ${known.join(", ")}`
      : "remove it, or check that it stands under the right [header]";
  return {
    code: "unknown-key",
    message: `unknown key ${quote(key)}`,
    hint: suggest(synonymOf(key, known), known, otherwise),
  };
}

export function missingKey(key: string, hint: string): Finding {
  return { code: "missing-key", message: `the key ${quote(key)} is missing`, hint };
}

export function expectation(issue: Issue): string {
  const unit = "origin" in issue && { string: " characters", array: " entries" }[issue.origin as string];
  switch (issue.code) {
    case "invalid_type":
      return TYPE_NAMES[issue.expected] ?? issue.expected;
    case "invalid_value":
      return issue.values
        .map((value) => JSON.stringify(value))
        .join(", ")
        .replace(/, (?!.*, )/, " or ");
    case "too_small":
      if (unit && issue.minimum === 1) return "not empty";
      return `${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unit || ""}`;
    case "too_big":
      return `at most ${issue.maximum}${unit || ""}`;
    case "invalid_union":
      return [...new Set(issue.errors.map(([first]) => expectation(first!)))].join(" or ");
    default:
      return issue.message;
  }
}

/** The fix for the usual ways of writing a value as the wrong type. */
function typeHint(expected: string, label: string, value: unknown): string | undefined {
  if (expected === "string" && (typeof value !== "object" || value instanceof Date))
    return "put it in quotes";
  if (expected === "array" && label === "steps") return "start each step with [[steps]], in double brackets";
  if (typeof value !== "string") return undefined;
  if (/^(number|int|boolean)$/.test(expected) && /^([\d.]+|true|false)$/.test(value))
    return "remove the quotes";
  if (expected !== "array") return undefined;
  if (label.endsWith("checks")) return 'write a list of argvs, as in checks = [["npm", "test"]]';
  return value.includes(" ") && /^(command|start|test)$/.test(label)
    ? `write an argv, as in ["sh", "-c", ${quote(value)}]`
    : `write [${quote(value)}]`;
}

export function invalidValue(issue: Issue, path: KeyPath, value: unknown): Finding {
  const [label, expected] = [labelOf(path), expectation(issue)];
  if (expected === "not empty")
    return { code: "invalid-value", message: `${label} is empty`, hint: "give it a value" };
  let hint = `make it ${expected}`;
  if (issue.code === "invalid_value" && typeof value === "string")
    hint = suggest(value, issue.values.map(String), hint);
  if (issue.code === "invalid_union" && expected.includes("a string") && typeof value !== "boolean")
    hint = typeHint("string", label, value) ?? hint;
  if (issue.code === "invalid_type") hint = typeHint(issue.expected, label, value) ?? hint;
  return { code: "invalid-value", message: `${label} must be ${expected}, not ${describe(value)}`, hint };
}
