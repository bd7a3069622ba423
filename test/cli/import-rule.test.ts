import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Project } from "../support/project.js";

const CHECKOUT = join(import.meta.dirname, "../..");
const FOLDERS = readdirSync(join(CHECKOUT, "src")).filter((name) => !name.includes("."));

const MAY_IMPORT = {
  plan: "",
  process: "",
  settings: "plan",
  compiler: "plan",
  formats: "compiler plan",
  scheduler: "plan",
  workspace: "process plan",
  agents: "process settings plan",
  steps: "agents workspace process settings plan",
  store: "scheduler plan",
  engine: "scheduler steps store workspace settings plan",
  audit: "store workspace plan",
  operations: FOLDERS.filter((name) => !["cli", "mcp", "server"].includes(name)).join(" "),
  cli: "operations mcp server",
  server: "operations",
  mcp: "operations",
};

/** Of files that each import one module, those that the checkout's Biome settings reject. */
function rejected(imports) {
  const project = new Project({
    "biome.json": readFileSync(join(CHECKOUT, "biome.json"), "utf8"),
    ".gitignore": "",
  });
  for (const [file, module] of imports) project.write(file, `import { x } from "${module}";\nx();\n`);
  const args = ["lint", "--reporter=github", "--max-diagnostics=none", "src"];
  const { stdout } = spawnSync(join(CHECKOUT, "node_modules/.bin/biome"), args, {
    cwd: project.repo,
    encoding: "utf8",
  });
  return [...stdout.matchAll(/^::error .*noRestrictedImports,file=.*?(src\/[^,]+)/gm)]
    .map(([, file]) => file)
    .sort();
}

test.each(["file.js", "nested/file.js"])("a folder may import only the folders below it: %s", (module) => {
  const pairs = FOLDERS.flatMap((from) => FOLDERS.filter((to) => to !== from).map((to) => [from, to]));
  const fileOf = ([from, to]) => `src/${from}/uses-${to}.ts`;
  const forbidden = pairs.filter(([from, to]) => !MAY_IMPORT[from].split(" ").includes(to));
  expect(rejected(pairs.map((pair) => [fileOf(pair), `../${pair[1]}/${module}`]))).toEqual(
    forbidden.map(fileOf).sort(),
  );
});

test("the scheduler imports no Node module or hashing, and the library entry only operations", () => {
  const imports = [
    ["src/index.ts", "./store/store.js"],
    ["src/scheduler/files.ts", "node:fs/promises"],
    ["src/scheduler/hashes.ts", "../plan/hash.js"],
  ];
  expect(rejected(imports)).toEqual(imports.map(([file]) => file));
});
