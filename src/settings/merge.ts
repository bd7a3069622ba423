import type { Settings, SettingsFile } from "./schema.js";

const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function mergeValues(under: unknown, over: unknown): unknown {
  if (!isTable(under) || !isTable(over)) return over;
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    mergeValues(Object.hasOwn(under, key) ? under[key] : undefined, value),
  ]);
  return { ...under, ...Object.fromEntries(merged) };
}

/** Tables merge key by key. Arrays, like all other values, replace. */
export function mergeSettings(under: Settings, over: SettingsFile): Settings {
  return mergeValues(under, over) as Settings;
}
