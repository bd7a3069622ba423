import type { Json } from "./plan.js";

/** Says how a value misses the schema, if it does. */
export type SchemaTest = (value: Json) => string | undefined;

/** Throws if the schema is not one. It is read as draft 7, which is all that Claude Code takes. */
export async function schemaTest(schema: Json): Promise<SchemaTest> {
  const { Ajv } = await import("ajv");
  const ajv = new Ajv({
    strict: false,
    strictSchema: true,
    allErrors: true,
    validateFormats: false,
    logger: false,
  });
  const fits = ajv.compile(schema as object);
  return (value) =>
    fits(value) ? undefined : ajv.errorsText(fits.errors!.slice(0, 10), { dataVar: "reply" });
}
