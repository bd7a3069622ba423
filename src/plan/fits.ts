import * as z from "zod/mini";

/** Compiling a schema takes about as long as checking this many small values without. */
const WORTH_COMPILING = 300;

export type Fit = (value: unknown) => boolean;

/** Tells whether a value is valid, without a copy of it or the reasons. Once it is much used, it compiles the schema. */
export function fitOf(schema: z.ZodMiniType): Fit {
  let count = 0;
  let compiled: z.ZodMiniType | undefined;
  return (value) => {
    count += 1 + (Array.isArray(value) ? value.length : 0);
    if (count >= WORTH_COMPILING) compiled ??= z.compile(schema);
    return z.validate(compiled ?? schema, value);
  };
}
