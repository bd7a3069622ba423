import fc from "fast-check";
import { test } from "vitest";

/** FUZZ_TIMES multiplies every property's runs, and FUZZ_SEED picks other cases. */
const TIMES = Number(process.env.FUZZ_TIMES ?? 1);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

export function fuzz(name, runs, arbitrary, check) {
  const property = fc.asyncProperty(arbitrary, async (value) => void (await check(value)));
  test(name, { timeout: 60_000 * TIMES }, () => fc.assert(property, { seed: SEED, numRuns: runs * TIMES }));
}

/** Text made of these pieces. */
export const soup = (pieces, maxLength = 12) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(""));

/** The bytes in chunks whose sizes go round `sizes`. */
export function chunksOf(bytes, sizes) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  return chunks;
}

export const chunkSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
