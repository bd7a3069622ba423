import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import type { main } from "./main.js";

export const CODE_CACHE = join(import.meta.dirname, "main.cache");

/**
 * Loads the bundled command through V8's code cache, which spares parsing and compiling it on every start.
 * V8 itself sets aside a cache that another version of it made.
 */
export function loadMain(): { main: typeof main; script: Script } {
  const filename = join(import.meta.dirname, "main.cjs");
  const source = `(function (module, require, __dirname) {${readFileSync(filename, "latin1")}\n})`;
  const script = new Script(source, {
    filename,
    cachedData: existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined,
  });
  const module = { exports: {} as { main: typeof main } };
  script.runInThisContext()(module, createRequire(filename), import.meta.dirname);
  return { main: module.exports.main, script };
}
