import objectHash from "object-hash";

/** Tells whether two parts of plans or results are equal. Too slow for the path of `validate`. */
export function fingerprint(value: unknown): string {
  // Through JSON, so that an absent key and an undefined one are the same.
  return objectHash(JSON.parse(JSON.stringify(value ?? null)), { algorithm: "sha256", respectType: false });
}
