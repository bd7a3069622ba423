import { isTable } from "../formats/is-table.js";
import type { JsonSchema } from "../formats/toml/json-schema.js";
import { DEFAULT_SETTINGS } from "../settings/schema.js";
import { keyText, valueText } from "./config-edit.js";
import { refuseWorker } from "./operation-access.js";
import { settingsSchema } from "./settings-schema.js";

const HEAD = [
  "# Settings for horde. `horde config path` says where they belong, and `horde config set` edits them.",
  "# API keys go in the environment, or in credentials.env beside this file.",
];

const propertiesOf = (schema: unknown): [string, JsonSchema][] =>
  Object.entries((schema as JsonSchema | undefined)?.properties ?? {}) as [string, JsonSchema][];

const pairs = (table: object): string[] =>
  Object.entries(table).map(([key, value]) => `${keyText([key])} = ${valueText(value)}`);

function tableLines(key: string, schema: JsonSchema, defaults: object = {}): string[] {
  const named = propertiesOf(schema.additionalProperties);
  const keys = [...propertiesOf(schema), ...named].map(
    ([name, { description = "", enum: choices }]) =>
      `#   ${name}: ${description}${choices ? ` One of ${choices.join(", ")}.` : ""}`,
  );
  const tables: [string[], object][] =
    named.length > 0 ? Object.entries(defaults).map(([name, table]) => [[key, name], table]) : [];
  if (named.length === 0 && Object.keys(defaults).length > 0) tables.push([[key], defaults]);
  return [
    `# [${key}${named.length > 0 ? ".NAME" : ""}] ${schema.description}`,
    ...keys,
    ...tables.flatMap(([path, table]) => [`[${keyText(path)}]`, ...pairs(table)]),
  ];
}

/** A settings file that changes nothing. It derives from the schema, so it names every key. */
export function defaultConfig({ env = process.env }: { env?: NodeJS.ProcessEnv } = {}): string {
  refuseWorker(env);
  const defaults: Record<string, unknown> = DEFAULT_SETTINGS;
  const [values, tables]: [string[][], string[][]] = [[], []];
  for (const [key, schema] of propertiesOf(settingsSchema())) {
    const value = defaults[key];
    if (schema.type === "object") tables.push(tableLines(key, schema, isTable(value) ? value : undefined));
    else if ((value ?? schema.default) === undefined) values.push([`# ${key}: ${schema.description}`]);
    else values.push([`# ${schema.description}`, ...pairs({ [key]: value ?? schema.default })]);
  }
  return `${[HEAD, ...values, ...tables].map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
