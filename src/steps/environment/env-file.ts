import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { quote, Refusal } from "../../plan/refusal.js";
import type { Env } from "../../process/environment.js";
import type { Launch } from "./app.js";

/** Undefined if there is no such file. Variables that horde sets itself are left out. */
export function readEnvFile(cwd: string, name: string): Launch["envFile"] {
  const path = resolve(cwd, name);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // A folder named .env is most often a Python virtual environment.
    if (code === "ENOENT" || code === "EISDIR") return undefined;
    throw new Refusal(`env_file ${quote(name)} cannot be read (${code})`, "check its path and permissions");
  }
  const assignments = Object.entries(parseEnv(text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")) as Env);
  return { path, variables: Object.fromEntries(assignments.filter(([key]) => /^(?!HORDE_)\w+$/.test(key))) };
}
