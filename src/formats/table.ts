import type * as z from "zod/mini";
import type { KeyPath, Report } from "../compiler/diagnostic.js";
import { type Fit, fitOf } from "../plan/fits.js";
import { nearest } from "../plan/nearest.js";
import { DEEPEST_JSON, isTooDeep } from "../plan/nesting.js";
import type { Issue } from "./findings.js";
import { expectation, invalidValue, labelOf, missingKey, synonymOf, unknownKey } from "./findings.js";

type Shape = Record<string, z.ZodMiniType>;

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

/** For each key that has been met: whether a value can be taken as it is. */
type Shortcuts = Map<string, Fit>;

const shortcutsByShape = new WeakMap<Shape, Shortcuts>();

function shortcutsOf(shape: Shape): Shortcuts {
  if (!shortcutsByShape.has(shape)) shortcutsByShape.set(shape, new Map());
  return shortcutsByShape.get(shape)!;
}

function addShortcut(shape: Shape, key: string): Fit | undefined {
  if (!Object.hasOwn(shape, key)) return undefined;
  const fit = keepsValues(shape[key]!) ? fitOf(shape[key]!) : () => false;
  shortcutsOf(shape).set(key, fit);
  return fit;
}

function readEntry(schema: z.ZodMiniType, raw: unknown, path: KeyPath, report: Report): unknown {
  if (!isTooDeep(raw)) return readValue(schema, raw, path, report);
  const message = `${labelOf(path)} is nested more than ${DEEPEST_JSON} levels deep`;
  return void report({ path, key: true }, { code: "too-large", message, hint: "flatten it" });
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
  const shortcuts = shortcutsOf(shape);
  for (const key in raw) {
    const fits = shortcuts.get(key) ?? addShortcut(shape, key);
    if (!fits) {
      report({ path: [...at, key], key: true }, unknownKey(key, Object.keys(shape)));
      continue;
    }
    const given = raw[key];
    const value = fits(given) ? given : readEntry(shape[key]!, given, [...at, key], report);
    if (value !== undefined) table[key] = value;
  }
  return table as { [K in keyof S]?: z.infer<S[K]> };
}
