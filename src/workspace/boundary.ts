import { HORDE_FILES, isWithin, normalizePath } from "../plan/paths.js";
import { someOf } from "../plan/refusal.js";
import type { Change } from "./repository.js";

/** What a step may change. */
export interface Boundary {
  scope: readonly string[];
  protect: readonly string[];
}

const GLOB_PARTS: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

function globSource(glob: string): string {
  return glob.replace(/\*\*\/|\*\*|\{[^{}]*,[^{}]*\}|\[!?[\w.-]+\]|[*?.+^$(){}|[\]\\]/g, (part) => {
    if (part.length > 1 && part.startsWith("{"))
      return `(?:${part.slice(1, -1).split(",").map(globSource).join("|")})`;
    // Brackets are a set of characters, and also themselves, as in `app/[id]`.
    if (part.length > 1 && part.startsWith("[")) {
      const members = part
        .slice(1, -1)
        .replace(/(\w)-(\w)|-/g, (range, from, to) =>
          from && from <= to ? range : range.replace("-", "\\-"),
        )
        .replace(/^!/, "^/");
      return `(?:[${members}]|\\${part.slice(0, -1).replaceAll(".", "\\.")}\\])`;
    }
    return GLOB_PARTS[part] ?? `\\${part}`;
  });
}

/** A pattern covers what it matches and all below that. One with a wildcard and no `/` matches at any depth. */
function matcherOf(pattern: string): (path: string) => boolean {
  const glob = normalizePath(pattern);
  const anyDepth = /[*?]/.test(glob) && !pattern.includes("/") ? GLOB_PARTS["**/"] : "";
  const matches = new RegExp(`^${anyDepth}${globSource(glob)}(?:/|$)`, "s");
  return (path) => isWithin(path, glob) || matches.test(path);
}

/** Gives the rule that a change breaks, if it breaks one. */
export function judgeOf({ scope, protect }: Boundary): (change: Pick<Change, "path">) => string | undefined {
  const matchers = protect.map(matcherOf);
  const isInside = (folders: readonly string[], path: string): boolean =>
    folders.some((folder) => isWithin(path, folder));
  const namedHordeFiles = scope.filter((folder) => isInside(HORDE_FILES, folder));
  return ({ path }) => {
    if (matchers.some((matches) => matches(path)))
      return "change to a protected path (undo it, or narrow protect)";
    if (!isInside(scope, path))
      return `write outside declared scope (the scope is ${scope.length > 0 ? someOf(scope) : "empty"}; undo it, or widen the scope)`;
    if (isInside(HORDE_FILES, path.toLowerCase()) && !isInside(namedHordeFiles, path))
      return "change to horde's own files (they are protected unless a scope names them)";
    return undefined;
  };
}

/** Why these changes may not be merged, if they may not. */
export function violationIn(changes: readonly Change[], boundary: Boundary): string | undefined {
  const judge = judgeOf(boundary);
  const broken = new Map<string, string[]>();
  for (const change of changes) {
    const rule = judge(change);
    if (rule === undefined) continue;
    if (!broken.has(rule)) broken.set(rule, []);
    broken.get(rule)!.push(change.path);
  }
  return [...broken].map(([rule, paths]) => `${rule}: ${someOf(paths)}`).join("\n") || undefined;
}

export const faultAt = (path: string, boundary: Boundary): string | undefined => judgeOf(boundary)({ path });
