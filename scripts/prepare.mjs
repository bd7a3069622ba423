// npm's `prepare` step. For `npm install -g GIT_URL`, npm runs it in a clone whose dependencies it has not installed.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");

if (!existsSync(join(root, "node_modules/esbuild"))) {
  // Building needs no compiled SQLite, so install scripts are skipped.
  const options = ["--include=dev", "--ignore-scripts", "--global=false", "--prefix", root];
  execFileSync("npm", ["ci", ...options], { cwd: root, stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
