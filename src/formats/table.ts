import type * as z from "zod/mini";
import type { Finding, KeyPath, Report } from "../compiler/diagnostic.js";
import { fits } from "../plan/fits.js";
import { nearest, suggest } from "../plan/nearest.js";
import { quote } from "../plan/refusal.js";

type Issue = z.core.$ZodIssue;
type Shape = Record<string, z.ZodMiniType>;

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

export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

function describe(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return "an array";
  return isTable(value) ? "a table" : value instanceof Date ? "a date" : String(value);
}

const labelOf = (path: KeyPath): string => {
  const key = path.findLast((part) => typeof part === "string");
  return typeof path.at(-1) === "number" ? `an entry of ${key}` : String(key);
};

const synonymOf = (key: string, known: readonly string[]): string =>
  Object.hasOwn(SYNONYMS, key) && known.includes(SYNONYMS[key]!) ? SYNONYMS[key]! : key;

/** The keys that the author meant to set but `readTable` could not read: their value is bad, or they are misspelt. */
export function unreadKeys(shape: Shape, raw: object, read: object): string[] {
  const unread: string[] = [];
  for (const key in raw) {
    if (Object.hasOwn(read, key)) continue;
    const known = Object.keys(shape);
    const meant = known.includes(key) ? key : nearest(synonymOf(key, known), known);
    if (meant !== undefined && !Object.hasOwn(read, meant)) unread.push(meant);
  }
  return unread;
}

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

function expectation(issue: Issue): string {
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

function invalidValue(issue: Issue, path: KeyPath, value: unknown): Finding {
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

/** The keys that `schema` allows at `path` below it. */
function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  if (def.type === "optional") return keysAt(def.innerType, path);
  if (def.type === "record") return keysAt(def.valueType, path.slice(1));
  if (def.type === "array") return keysAt(def.element, path.slice(1));
  if (def.type !== "object") return [];
  return path.length === 0 ? Object.keys(def.shape) : keysAt(def.shape[path[0] as string]!, path.slice(1));
}

/** A value that has the outline of one of a union's forms is wrong only further in. */
function innermost(issue: Issue): Issue[] {
  const form = issue.code === "invalid_union" && issue.errors.find(([first]) => first!.path.length > 0);
  if (!form) return [issue];
  return form.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] }));
}

/** The value if it fits the schema. If not, reports every way in which it does not. */
export function readValue<T>(
  schema: z.ZodMiniType<T>,
  raw: unknown,
  at: KeyPath,
  report: Report,
): T | undefined {
  const result = schema.safeParse(raw);
  if (result.success) return result.data;
  for (const issue of result.error.issues.flatMap(innermost)) {
    const path = [...at, ...(issue.path as KeyPath)];
    const value = issue.path.reduce((table, key) => (table as Record<PropertyKey, unknown>)[key], raw);
    const key = String(path.at(-1));
    if (issue.code === "unrecognized_keys") {
      for (const unknown of issue.keys)
        report({ path: [...path, unknown], key: true }, unknownKey(unknown, keysAt(schema, issue.path)));
    } else if (issue.code === "invalid_key") {
      report(
        { path, key: true },
        invalidValue(issue.issues[0]!, [`a key of ${labelOf(path.slice(0, -1))}`], key),
      );
    } else if (value === undefined) report({ path }, missingKey(key, `add it, as ${expectation(issue)}`));
    else report({ path }, invalidValue(issue, path, value));
  }
  return undefined;
}

const PLAIN_TYPES = new Set(["string", "number", "boolean", "enum", "unknown"]);

/** Parsing would at most copy its values. */
function keepsValues(schema: z.core.$ZodType): boolean {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  return def.type === "array" ? keepsValues(def.element) : PLAIN_TYPES.has(def.type);
}

/**
 * Checks a table key by key, so that one bad value does not hide the others' problems,
 * and absent keys cost nothing. Bad values are left out of the result.
 */
export function readTable<S extends Shape>(
  shape: S,
  raw: Record<string, unknown>,
  at: KeyPath,
  report: Report,
): { [K in keyof S]?: z.infer<S[K]> } {
  const table: Record<string, unknown> = {};
  for (const key in raw) {
    if (!Object.hasOwn(shape, key)) {
      report({ path: [...at, key], key: true }, unknownKey(key, Object.keys(shape)));
      continue;
    }
    const value =
      keepsValues(shape[key]!) && fits(shape[key]!, raw[key])
        ? raw[key]
        : readValue(shape[key]!, raw[key], [...at, key], report);
    if (value !== undefined) table[key] = value;
  }
  return table as { [K in keyof S]?: z.infer<S[K]> };
}
