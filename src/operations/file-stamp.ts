import { statSync } from "node:fs";

/** Text that changes whenever one of the files is written, replaced, created or removed. */
export function stampOf(paths: string[]): string {
  const stamps = paths.map((path) => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(path);
      return [path, ino, size, mtimeMs, ctimeMs];
    } catch {
      return [path];
    }
  });
  return JSON.stringify(stamps);
}
