/** Paths in scopes, `protect` and `artifacts`: relative to the repository, with `/` between parts. */

/** `./a//b/` is `a/b`; the whole repository is `.`. */
export function normalizePath(path: string): string {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  return parts.join("/") || ".";
}

/** Why `path` names no place inside the repository, if it does not. */
export function pathFault(path: string): string | undefined {
  if (path === "") return "is empty";
  if (path.startsWith("/")) return "is absolute";
  if (path.includes("\0")) return "holds a NUL character";
  if (path.includes("\\")) return "holds a backslash";
  const parts = normalizePath(path).split("/");
  if (parts.includes("..")) return 'holds ".."';
  if (parts[0]?.toLowerCase() === ".git") return "is inside .git";
  return undefined;
}

/** Whether `path` is `folder` or lies below it, by whole component. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "." || path === folder || (path.startsWith(folder) && path[folder.length] === "/");
}

export function scopesOverlap(a: readonly string[], b: readonly string[]): boolean {
  return a.some((x) => b.some((y) => isWithin(x, y) || isWithin(y, x)));
}

/** A step that could edit these could choose what later tasks run. */
export const HORDE_FILES = [".horde", ".horde.toml"];

export const namesHordeFiles = (path: string): boolean =>
  HORDE_FILES.some((folder) => isWithin(path.toLowerCase(), folder));

/** Why a scope may not be this path, which an input or an item had a part in. */
export function filledScopeFault(path: string): string | undefined {
  if (path.includes("*")) return pathFault(path) ?? "is a glob";
  return pathFault(path) ?? (namesHordeFiles(normalizePath(path)) ? "names horde's own files" : undefined);
}
