/** The schemas and readers that both YAML formats use. */

import * as z from "zod/mini";
import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { missingKey } from "../findings.js";
import { isTable } from "../is-table.js";
import { readTable, readValue, unreadKeys } from "../table.js";

export const text = z.string();
export const name = z.string().check(z.minLength(1));
export const mapping = z.record(z.string(), z.unknown());
export const jsonMapping = z.record(z.string(), z.json());
export const list = z.array(z.unknown());
export const entries = list.check(z.minLength(1));
export const between = (least: number, most: number) => z.int().check(z.gte(least), z.lte(most));
/** A week. Timers cannot count much further. */
export const seconds = z.number().check(z.gt(0), z.lte(604_800));

/** YAML 1.1 has more words for a boolean. */
export const booleanOrSame = (value: unknown): unknown =>
  typeof value === "string" && /^(yes|no|on|off)$/i.test(value) ? /^(yes|on)$/i.test(value) : value;
export const flag = z.pipe(z.transform(booleanOrSame), z.boolean());

/** Brackets name the copies of a step. */
export const stepId = name.check(
  z.maxLength(200),
  z.regex(/^(?![$(])[^[\]\p{Cc}]*$/u, "a name without brackets that does not start with $ or ("),
);

export type Read<S extends Record<string, z.ZodMiniType>> = { [K in keyof S]?: z.infer<S[K]> };

/** A mapping, key by key. A key with no value counts as left out. Undefined if it is no mapping. */
export function readMapping<S extends Record<string, z.ZodMiniType>>(
  shape: S,
  raw: unknown,
  at: KeyPath,
  report: Report,
  required: (keyof S & string)[] = [],
): Read<S> | undefined {
  if (!isTable(raw)) return void readValue(mapping, raw ?? null, at, report);
  const given = Object.fromEntries(
    Object.entries(raw).filter(([key, value]) => value !== null || !Object.hasOwn(shape, key)),
  );
  const unread = unreadKeys(shape, given, {});
  for (const key of required.filter((each) => !unread.includes(each)))
    report({ path: at }, missingKey(key, "add it"));
  return readTable(shape, given, at, report);
}

/** So that spelling a default out changes no pin. */
export function withoutDefaults<T extends object>(table: T, defaults: Record<string, unknown>): T {
  const differs = ([key, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(defaults[key]);
  return Object.fromEntries(Object.entries(table).filter(differs)) as T;
}
