// Prints each case's ratio to its peer. Name cases to run only those: npm run bench -- validate

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { call } from "./cases/call.mjs";
import { commands } from "./cases/commands.mjs";
import { history } from "./cases/history.mjs";
import { interfaces } from "./cases/interfaces.mjs";
import { items } from "./cases/items.mjs";
import { serve } from "./cases/serve.mjs";
import { shapes } from "./cases/shapes.mjs";
import { temporal } from "./cases/temporal.mjs";
import { validate } from "./cases/validate.mjs";
import { worktrees } from "./cases/worktrees.mjs";
import { yaml } from "./cases/yaml.mjs";
import { timed } from "./measure.mjs";

const CASES = {
  validate,
  commands,
  worktrees,
  history,
  call,
  items,
  yaml,
  shapes,
  interfaces,
  serve,
  temporal,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const unknown = chosen.find((name) => !Object.hasOwn(CASES, name));
if (unknown) throw new Error(`there is no case ${unknown}; the cases are ${Object.keys(CASES).join(", ")}`);
if (!existsSync(join(import.meta.dirname, "node_modules")))
  execFileSync("npm", ["ci"], { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });

console.log(
  `${cpus().length} x ${cpus()[0].model}, Node ${process.versions.node}, ${timed(["git", "version"]).stdout}`,
);
console.log("| Case | horde | Peer | Ratio | Bar |\n|---|---|---|---|---|");
for (const key of chosen) {
  for await (const { name, ours, peer, theirs, bar, unit = "ms", megabytes = 0, mostMegabytes } of CASES[
    key
  ]()) {
    const holds = ours / theirs <= (bar ?? Infinity) && megabytes <= (mostMegabytes ?? Infinity);
    const [memory, limit] = mostMegabytes
      ? [`, ${megabytes.toFixed(0)} MB`, `, ${mostMegabytes} MB`]
      : ["", ""];
    console.log(
      `| ${name} | ${ours.toFixed(0)} ${unit}${memory} | ${peer}, ${theirs.toFixed(0)} ${unit} | ${(ours / theirs).toFixed(2)} | ${bar ?? ""}${limit}${holds ? "" : " MISSED"} |`,
    );
    if (!holds) process.exitCode = 1;
  }
}
