import * as z from "zod/mini";

/** Compiling a schema takes about as long as checking this many small values without. */
const WORTH_COMPILING = 300;

const uses = new WeakMap<z.ZodMiniType, { count: number; compiled?: z.ZodMiniType }>();

/** Whether the value is valid, without a copy of it or the reasons. A schema that is much used gets compiled. */
export function fits(schema: z.ZodMiniType, value: unknown): boolean {
  const use = uses.get(schema) ?? { count: 0 };
  if (use.count === 0) uses.set(schema, use);
  use.count += 1 + (Array.isArray(value) ? value.length : 0);
  if (use.count >= WORTH_COMPILING) use.compiled ??= z.compile(schema);
  return z.validate(use.compiled ?? schema, value);
}
