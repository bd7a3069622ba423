import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import type { main } from "./main.js";

/** Loading takes time with a bundle's size, so these commands each have one without the other commands. */
const OWN_BUNDLE = ["validate", "list", "summary", "audit", "call"];

/** The scripts that have been compiled, by the file that their code cache has. */
export const compiled = new Map<string, Script>();
const loaded = new Map<string, unknown>();

/** Runs a bundle through V8's code cache. V8 itself sets aside a cache that another version of it made. */
function load(bundle: string): unknown {
  if (loaded.has(bundle)) return loaded.get(bundle);
  const [filename, cache] = [join(import.meta.dirname, bundle), join(import.meta.dirname, `${bundle}.cache`)];
  const source = `(function (module, require, __dirname) {${readFileSync(filename, "latin1")}\n})`;
  const script = new Script(source, {
    filename,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  compiled.set(cache, script);
  const requirePackage = createRequire(filename);
  const module = { exports: {} };
  script.runInThisContext()(
    module,
    (name: string) => (name.startsWith("./") ? load(name) : requirePackage(name)),
    import.meta.dirname,
  );
  loaded.set(bundle, module.exports);
  return module.exports;
}

/** Returns the exit code. */
export function launch(argv: string[]): Promise<number> {
  const bundle = OWN_BUNDLE.find((command) => command === argv[0]) ?? "main";
  return (load(`${bundle}.cjs`) as { main: typeof main }).main(argv);
}
