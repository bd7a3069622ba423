import { existsSync, readFileSync } from "node:fs";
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
  // The build makes each bundle one function expression.
  const source = readFileSync(filename, "latin1");
  const script = new Script(source, {
    filename,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  compiled.set(cache, script);
  const module = { exports: {} };
  script.runInThisContext()(
    module,
    (name: string) => (name.startsWith("./") ? load(name) : require(name)),
    import.meta.dirname,
  );
  loaded.set(bundle, module.exports);
  return module.exports;
}

/** Returns the exit code. */
export function launch(argv: string[]): Promise<number> {
  // The main bundle keeps the names that a stack trace needs.
  const own = process.env.HORDE_DEBUG ? undefined : OWN_BUNDLE.find((command) => command === argv[0]);
  const bundle =
    own === "validate" && argv.some((word) => /\.ya?ml$/i.test(word)) ? "validate-yaml" : (own ?? "main");
  return (load(`${bundle}.cjs`) as { main: typeof main }).main(argv);
}
