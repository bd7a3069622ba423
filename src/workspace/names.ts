import type { AttemptId } from "../plan/attempt.js";
import { sha256Hex } from "../plan/hash.js";

/** A step id may hold any characters. This is safe in refs and file names, also where case is ignored. */
export function stepSlug(id: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(id)) return id;
  return `${id.replace(/[^A-Za-z0-9_-]+/g, "-").slice(0, 48)}+${sha256Hex(id).slice(0, 12)}`;
}

export const branchOf = (task: string): string => `horde/${task}`;

export const refsOf = (task: string): string => `refs/horde/attempts/${task}`;

export const attemptRef = (task: string, { step, attempt }: AttemptId): string =>
  `${refsOf(task)}/${stepSlug(step)}/${attempt}`;
