import { createHash } from "node:crypto";

export { canonicalJson } from "./canonical.js";

export function sha256Hex(bytes: string | Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** The name of a plan, of settings or of a blob. */
export function contentHash(bytes: string | Uint8Array): string {
  return `sha256:${sha256Hex(bytes)}`;
}
