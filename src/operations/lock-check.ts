import type { Problem } from "../compiler/diagnostic.js";
import { type LockFile, readLockFile } from "../formats/lock-file.js";
import type { Plan } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Place } from "./operation.js";

/** A pin that a readable lock file lacks, or holds with another hash. */
export function mismatch({ pins, source }: LockFile, pin: string): Problem {
  const shared = { severity: "warning", code: "lock-mismatch", source } as const;
  if (pins?.has(pin))
    return {
      ...shared,
      site: { path: ["pins", pin], key: true },
      message: `${quote(pin)} has changed its meaning since it was locked`,
      hint: "raise the template's version and run `horde lock`, or undo the change; `horde diff --base HEAD` shows uncommitted ones",
    };
  return {
    ...shared,
    site: { path: ["pins"], key: true },
    message: `${quote(pin)} is not in the lock file`,
    hint: "run `horde lock`, which locks the built-ins and the templates in .horde/templates",
  };
}

/** How a plan's pins differ from the lock file, as warnings. None if there is no lock file. */
export function lockProblems(place: Place, pins: Record<string, string>): Problem[] {
  const lock = readLockFile(place.repo);
  if (!lock || Object.keys(pins).length === 0) return [];
  const locked = lock.pins;
  if (!locked)
    return lock.problems.map((problem) => ({
      ...problem,
      severity: "warning",
      code: "lock-mismatch",
      message: `the lock file cannot be used: ${problem.message}`,
    }));
  return Object.entries(pins)
    .filter(([pin, hash]) => !locked.get(pin)?.includes(hash))
    .map(([pin]) => mismatch(lock, pin));
}

/** The lock file is for the repository's templates. A YAML file, whose version is that of its format, is held with --expect. */
export const lockedPins = (plan: Plan): Record<string, string> =>
  plan.folder === undefined ? plan.pins : {};
