import { decode } from "./git.js";

/** The mode of a submodule, or of any other repository inside this one. */
export const GITLINK = "160000";

export interface Change {
  path: string;
  /** The path as git has it, one character per byte. */
  bytes: string;
  oldMode: string;
  /** All zeros for a deletion. */
  mode: string;
  oldObject: string;
  object: string;
}

/** A move shows as a deletion and an addition, so both of its paths are judged. */
export const RAW_DIFF = ["-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

export function parseChanges(rawDiff: string): Change[] {
  return [...rawDiff.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)].map((match) => {
    const [oldMode, mode, oldObject, object, bytes] = match.slice(1) as [
      string,
      string,
      string,
      string,
      string,
    ];
    return { path: decode(bytes), bytes, oldMode, mode, oldObject, object };
  });
}
