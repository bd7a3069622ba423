import * as z from "zod/mini";
import { templateSchema } from "../formats/toml/template-schema.js";
import { testCaseSchema } from "../formats/toml/test-case-schema.js";
import { checkInput, placeKeys } from "./operation.js";
import { refuseWorker } from "./operation-access.js";
import { settingsSchema } from "./settings-schema.js";

const SCHEMAS = { template: templateSchema, settings: settingsSchema, test: testCaseSchema };

export const schemaInput = z.strictObject({
  ...placeKeys,
  kind: z.optional(z.enum(["template", "settings", "test"])),
});
export type SchemaInput = z.infer<typeof schemaInput>;

/** The JSON Schema of a kind of file, derived from the tables that its reader checks it with. */
export async function schema(raw: SchemaInput = {}): Promise<Record<string, unknown>> {
  const { kind = "template", env = process.env } = checkInput(schemaInput, raw);
  refuseWorker(env);
  return SCHEMAS[kind]();
}
