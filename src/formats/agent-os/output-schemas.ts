import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { schemaTest } from "../../plan/json-schema.js";
import type { Json } from "../../plan/plan.js";
import { messageOf } from "../../plan/refusal.js";

export interface WrittenSchema {
  schema: Json;
  path: KeyPath;
}

/** Starting Ajv costs far more than a schema does, so they are compiled as one, and halved to find a fault. */
const MOST_AT_ONCE = 500;

/** `$ref`, `$id` and their like mean something else inside another schema. */
const needsOwnRoot = ({ schema }: WrittenSchema): boolean => JSON.stringify(schema).includes('"$');

async function checkTogether(written: WrittenSchema[], report: Report): Promise<void> {
  const schemas = written.map(({ schema }) => schema);
  try {
    await schemaTest(schemas.length === 1 ? schemas[0]! : { allOf: schemas });
  } catch (error) {
    if (written.length > 1) {
      const half = written.length >> 1;
      await checkTogether(written.slice(0, half), report);
      return checkTogether(written.slice(half), report);
    }
    report(
      { path: written[0]!.path },
      {
        code: "invalid-value",
        message: `this is not a JSON Schema: ${messageOf(error).replace(/^(strict mode|schema is invalid): /, "")}`,
        hint: "use only the keywords of draft 7; a note can go into description",
      },
    );
  }
}

export async function checkSchemas(written: WrittenSchema[], report: Report): Promise<void> {
  for (const each of written.filter(needsOwnRoot)) await checkTogether([each], report);
  const rest = written.filter((each) => !needsOwnRoot(each));
  while (rest.length > 0) await checkTogether(rest.splice(0, MOST_AT_ONCE), report);
}
