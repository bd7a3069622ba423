import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import * as z from "zod/mini";
import type { Problem, Source } from "../compiler/diagnostic.js";
import { readValue } from "./table.js";
import { readTextFile } from "./text-file.js";
import { parseToml } from "./toml/document.js";

export const LOCK_FILE = ".horde/templates.lock";
const FORMAT = 1;
const HEADER = "# Written by `horde lock`. Commit it, and do not edit it by hand.";
const RESTORE = "restore it from git, or delete it and run `horde lock`";

/**
 * `name@version` to its hashes. There is one, unless `<<name>>` is an input
 * where the template is included and plain text elsewhere.
 */
export type LockedPins = Map<string, string[]>;

export interface LockFile {
  /** Absent if the file is damaged; `problems` then says how. */
  pins?: LockedPins;
  source: Source;
  problems: Problem[];
}

function lockSchema() {
  const hash = z.string().check(z.regex(/^[0-9a-f]{64}$/, "64 hexadecimal digits"));
  return z.strictObject({
    format: z.literal(FORMAT),
    pins: z.record(z.string(), z.union([hash, z.array(hash).check(z.minLength(1))])),
  });
}

function isPresent(path: string): boolean {
  try {
    // Not `existsSync`, which takes a broken link or a closed folder for no file.
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOTDIR";
  }
}

/** Undefined only if there is no lock file. */
export function readLockFile(repo: string): LockFile | undefined {
  const path = join(repo, LOCK_FILE);
  if (!isPresent(path)) return undefined;
  const { data, source, problems, report } = parseToml(LOCK_FILE, readTextFile(path));
  if (!data) {
    const withWayOut = problems.map((problem) => ({ ...problem, hint: `${problem.hint}. Or ${RESTORE}` }));
    return { source, problems: withWayOut };
  }
  if (typeof data.format === "number" && data.format > FORMAT) {
    const message = `the lock file has format ${data.format}, and this horde reads format ${FORMAT}`;
    report({ path: ["format"] }, { code: "invalid-value", message, hint: "upgrade horde" });
    return { source, problems };
  }
  const lock = readValue(lockSchema(), data, [], (site, finding) =>
    report(site, { ...finding, hint: RESTORE }),
  );
  const pins = lock && new Map(Object.entries(lock.pins).map(([key, hashes]) => [key, [hashes].flat()]));
  return { pins, source, problems };
}

function textOf(pins: LockedPins): string {
  const entries = [...pins.keys()].sort().map((key) => {
    const hashes = pins.get(key)!.toSorted();
    return stringify({ [key]: hashes.length === 1 ? hashes[0] : hashes }).trimEnd();
  });
  // Git merges changes to two entries only if an unchanged line stands between them.
  return `${[`${HEADER}\nformat = ${FORMAT}`, "[pins]", ...entries].join("\n\n")}\n`;
}

/** A reader sees the old file or the new one, never a part. */
export function writeLockFile(repo: string, pins: LockedPins): void {
  const path = join(repo, LOCK_FILE);
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, textOf(pins), { flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
