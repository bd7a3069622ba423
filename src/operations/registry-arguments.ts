import * as z from "zod/mini";
import { checkInput } from "./operation.js";
import type { Caller, Loaded } from "./registry-entry.js";

/** With these a caller could reach another store, or choose what steps inherit. */
const FROM_THE_FACE = ["env", "dataDir"];

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Offers a library function under snake_case arguments. */
export function offer<Schema extends z.ZodMiniObject>(
  schema: Schema,
  perform: (input: z.infer<Schema>, caller: Caller) => Promise<unknown>,
  leftOut: string[] = [],
): Loaded {
  const keys = Object.keys(schema.shape).filter((key) => ![...FROM_THE_FACE, ...leftOut].includes(key));
  const input = z.strictObject(Object.fromEntries(keys.map((key) => [snakeCase(key), schema.shape[key]])));
  return {
    input,
    perform(raw, caller) {
      const given = checkInput(input, raw);
      const { repo, dataDir, env } = caller;
      const place = "env" in schema.shape ? { repo, dataDir, env } : {};
      const own = keys.map((key) => [key, given[snakeCase(key)]]).filter(([, value]) => value !== undefined);
      return perform({ ...place, ...Object.fromEntries(own) }, caller);
    },
  };
}
