import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

/** When a file or folder below `path` last changed. What vanishes meanwhile is changing right now. */
async function lastChange(path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    let latest = stats.ctimeMs;
    const names = stats.isDirectory() ? await readdir(path) : [];
    for (const changed of await Promise.all(names.map((name) => lastChange(join(path, name)))))
      latest = Math.max(latest, changed);
    return latest;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? Date.now() : 0;
  }
}

/**
 * Calls `onIdle` once neither a file in `directory` nor `progressAt` has moved for `seconds`.
 * The files are looked at only when that time would be up. Returns the function that stops watching.
 */
export function watchForIdling(
  seconds: number,
  directory: string,
  progressAt: () => number,
  onIdle: () => void,
): () => void {
  let isWatching = true;
  const look = async (): Promise<void> => {
    const left = Math.max(await lastChange(directory), progressAt()) + seconds * 1000 - Date.now();
    if (!isWatching) return;
    if (left <= 0) onIdle();
    else timer = setTimeout(look, Math.min(left, seconds * 1000));
  };
  let timer = setTimeout(look, seconds * 1000);
  return () => {
    isWatching = false;
    clearTimeout(timer);
  };
}
