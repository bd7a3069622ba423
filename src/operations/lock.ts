import * as z from "zod/mini";
import { type Diagnostic, isError, locateAll } from "../compiler/diagnostic.js";
import { BUILTIN_PREFIX } from "../compiler/template.js";
import { LOCK_FILE, type LockedPins, readLockFile, writeLockFile } from "../formats/lock-file.js";
import { InvalidFiles } from "./errors.js";
import { mismatch } from "./lock-check.js";
import { checkInput, placeKeys, placeOf } from "./operation.js";
import { Project } from "./project.js";

export const lockInput = z.strictObject({ ...placeKeys, check: z.optional(z.boolean()) });
export type LockInput = z.infer<typeof lockInput>;

export interface Locking {
  ok: boolean;
  file: string;
  /** How the lock file was found. */
  found: "current" | "outdated" | "missing" | "unusable";
  written: boolean;
  /** The templates as they are now: `name@version` to its hash. */
  pins: Record<string, string>;
  /** Each is a `name@version`: not locked before, no longer in use, or locked with another meaning. */
  added: string[];
  removed: string[];
  changed: string[];
  diagnostics: Diagnostic[];
}

/** The pins of every template that a name can select, and those of them that the project's own templates reach. */
async function currentPins(project: Project): Promise<{ pins: LockedPins; used: Set<string> }> {
  const compiled = project.catalog
    .entries()
    .map((entry) => ({ entry, ...project.compile(project.catalog.read(entry), entry.name, undefined) }));
  const problems = [...project.settingsProblems, ...compiled.flatMap((each) => each.problems)];
  if (problems.some(isError)) throw new InvalidFiles(await locateAll(problems));
  const pins: LockedPins = new Map();
  const used = new Set<string>();
  for (const { entry, pins: own = {} } of compiled) {
    for (const [pin, hash] of Object.entries(own)) {
      pins.set(pin, [...new Set([...(pins.get(pin) ?? []), hash])].sort());
      if (!entry.builtin) used.add(pin);
    }
  }
  return { pins, used };
}

/** Only for built-ins, whose names hold no `@`. */
const builtinName = (pin: string): string => pin.replace(BUILTIN_PREFIX, "").split("@")[0]!;

/** Writes the lock file, or with `check` only compares. A check that does not hold is returned, not thrown. */
export async function lock(raw: LockInput = {}): Promise<Locking> {
  const input = checkInput(lockInput, raw);
  const place = placeOf(input);
  const { pins, used } = await currentPins(new Project(place));
  const keys = [...pins.keys()].sort();
  const file = readLockFile(place.repo);
  const result: Locking = {
    ok: false,
    file: LOCK_FILE,
    found: "unusable",
    written: false,
    pins: Object.fromEntries(keys.map((pin) => [pin, pins.get(pin)![0]!])),
    added: [],
    removed: [],
    changed: [],
    diagnostics: [],
  };
  // Writing over a damaged file would let through whatever it had locked.
  if (file && !file.pins) return { ...result, diagnostics: await locateAll(file.problems) };

  const locked: LockedPins = file?.pins ?? new Map();
  const known = new Set([...locked.keys()].map(builtinName));
  const cameWithUpgrade = (pin: string): boolean => !used.has(pin) && !known.has(builtinName(pin));
  const differing = keys.filter((pin) => locked.get(pin)?.toSorted().join() !== pins.get(pin)!.join());
  const changed = differing.filter((pin) => locked.get(pin)?.every((hash) => !pins.get(pin)!.includes(hash)));
  const added = differing.filter(
    (pin) => !changed.includes(pin) && !(input.check && file && cameWithUpgrade(pin)),
  );
  const removed = [...locked.keys()].filter((pin) => !pins.has(pin)).sort();
  const isCurrent = added.length + removed.length + changed.length === 0;
  const written = !input.check && !isCurrent && changed.length === 0;
  if (written) writeLockFile(place.repo, pins);
  return {
    ...result,
    ok: isCurrent || written,
    found: file ? (isCurrent ? "current" : "outdated") : "missing",
    written,
    added,
    removed,
    changed,
    diagnostics: await locateAll(changed.map((pin) => ({ ...mismatch(file!, pin), severity: undefined }))),
  };
}
