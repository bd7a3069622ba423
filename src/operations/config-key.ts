import { parse } from "smol-toml";
import { isTable } from "../formats/is-table.js";
import type { JsonSchema } from "../formats/toml/json-schema.js";
import { quote, Refusal, someOf, suggest } from "./errors.js";
import { settingsSchema } from "./settings-schema.js";

function split(key: string): string[] {
  const path: string[] = [];
  try {
    for (let table: unknown = parse(`${key} = 0`); isTable(table); table = table[path.at(-1)!]) {
      const [part, other] = Object.keys(table);
      if (part === undefined || other !== undefined) throw new Error("not one key");
      path.push(part);
    }
    return path;
  } catch {
    throw new Refusal(`${quote(key)} is not a key`, "write it as in concurrency or executors.worker.model");
  }
}

/** The parts of a dotted key that settings can have. */
export function settingPath(key: string): string[] {
  const path = split(key);
  let schema: JsonSchema = settingsSchema();
  for (const part of path) {
    const { properties, additionalProperties: others } = schema;
    // Any key may stand inside extra_body.
    if (!properties && !isTable(others) && schema.type === undefined) break;
    const inner = properties && Object.hasOwn(properties, part) ? properties[part] : others;
    if (!isTable(inner)) {
      const known = Object.keys(properties ?? {});
      const hint = known.length > 0 ? `use one of ${someOf(known, 20)}` : `leave out ${quote(part)}`;
      throw new Refusal(`there is no setting ${quote(key)}`, suggest(part, known, hint));
    }
    schema = inner;
  }
  return path;
}
