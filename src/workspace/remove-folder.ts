import { chmodSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Also where a step left read-only folders, as Go does in its module cache. */
export function removeFolder(directory: string): void {
  if (lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    chmodSync(directory, 0o700);
    for (const entry of readdirSync(directory, { withFileTypes: true }))
      if (entry.isDirectory()) removeFolder(join(directory, entry.name));
  }
  rmSync(directory, { recursive: true, force: true });
}
