// Installs and builds whatever is missing or out of date, so that a fresh clone needs no other set-up.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

process.chdir(join(import.meta.dirname, ".."));

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

// Installing builds as well, through the `prepare` script.
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json"))
  run("npm", "ci", "--include=dev");

const sources = [
  "scripts/build.mjs",
  "package-lock.json",
  ...["src", "web"].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
  ),
];
if (sources.some((file) => changedAt(file) > changedAt("dist/types/index.d.ts")))
  run(process.execPath, "scripts/build.mjs");
