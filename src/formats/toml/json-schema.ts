import * as z from "zod/mini";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What an editor shows for each key, by dotted path. Array positions and names of the user's choice are left out. */
export interface Notes {
  descriptions: Record<string, string>;
  defaults?: Record<string, unknown>;
}

/** The entries of a table, under the path of that table. */
export const under = <Value>(path: string, table: Record<string, Value>): Record<string, Value> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [`${path}.${key}`, value]));

/** A table of these keys and no others. */
export function tableOf<Shape extends z.core.$ZodShape>(keys: Shape, ...required: (keyof Shape)[]) {
  const entries = Object.entries(keys).map(([key, type]) => [
    key,
    required.includes(key) ? type : z.optional(type),
  ]);
  return z.strictObject(Object.fromEntries(entries) as z.core.$ZodShape);
}

function annotate(node: JsonSchema, path: string, notes: Notes): void {
  // Taplo's regular expressions take \0 for a back-reference.
  if (node.pattern) node.pattern = node.pattern.replaceAll("\\0", "\\x00");
  for (const [key, child] of Object.entries(node.properties ?? {})) {
    if (typeof child !== "object") continue;
    const at = path ? `${path}.${key}` : key;
    if (at in notes.descriptions) child.description = notes.descriptions[at];
    if (notes.defaults?.[at] !== undefined) child.default = notes.defaults[at];
    annotate(child, at, notes);
  }
  for (const child of [node.items, node.additionalProperties, node.anyOf].flat())
    if (typeof child === "object") annotate(child, path, notes);
}

/** Draft 7 is the newest that both Taplo and VS Code read in full. `rules` adds what zod has no words for. */
export function jsonSchemaOf(
  title: string,
  type: z.core.$ZodType,
  notes: Notes,
  rules = new Map<unknown, JsonSchema>(),
): JsonSchema {
  const derived = z.toJSONSchema(type, {
    target: "draft-7",
    io: "input",
    override: ({ zodSchema, jsonSchema }) => void Object.assign(jsonSchema, rules.get(zodSchema)),
  });
  // Keys of one type share an object, and each needs a description of its own.
  const schema: JsonSchema = JSON.parse(JSON.stringify(derived));
  annotate(schema, "", notes);
  return { $schema: schema.$schema, title, ...schema };
}
