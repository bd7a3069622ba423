import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "./changes.js";

const LARGEST = 32 * 2 ** 20;

/**
 * The files that git takes for changed although their bytes are the committed ones. That happens to a file
 * committed before an attribute such as `text` or `filter=lfs` was set for it.
 */
export function phantomsAmong(changes: readonly Change[], directory: string): string[] {
  // A step that sets such attributes means them to take effect.
  if (changes.some(({ path }) => /(^|\/)\.gitattributes$/.test(path))) return [];
  const isAsCommitted = ({ path, mode, oldMode, oldObject }: Change): boolean => {
    const stats = mode === oldMode ? lstatSync(join(directory, path), { throwIfNoEntry: false }) : undefined;
    if (!stats?.isFile() || stats.size > LARGEST) return false;
    const hash = createHash(oldObject.length === 40 ? "sha1" : "sha256");
    return (
      hash
        .update(`blob ${stats.size}\0`)
        .update(readFileSync(join(directory, path)))
        .digest("hex") === oldObject
    );
  };
  return changes.filter(isAsCommitted).map(({ path }) => path);
}
