import { statSync } from "node:fs";

/** Text that changes whenever one of the files is written, replaced, created or removed. */
export function stampOf(paths: string[]): string {
  const stamps = paths.map((path) => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? [path, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs] : [path];
    } catch {
      return [path];
    }
  });
  return JSON.stringify(stamps);
}
