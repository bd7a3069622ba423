import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project, shell } from "../support/project.js";

const CHECKOUT = join(import.meta.dirname, "../..");
/** better-sqlite3 is compiled where there is no prebuilt binary. */
const INSTALL_MS = 900_000;

const root = mkdtempSync(join(tmpdir(), "horde-package-"));
const app = join(root, "app");

const exec = (cwd, program, args, env = process.env) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

/** Packing rebuilds dist/, which other tests are reading, so a copy is packed. */
function pack() {
  const copy = join(root, "source");
  const files = exec(CHECKOUT, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0"))
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(copy, file));
  symlinkSync(join(CHECKOUT, "node_modules"), join(copy, "node_modules"));
  const [{ filename }] = JSON.parse(exec(copy, "npm", ["pack", "--json", "--pack-destination", root]));
  rmSync(copy, { recursive: true });
  return join(root, filename);
}

beforeAll(() => {
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), '{ "private": true, "type": "module" }');
  exec(app, "npm", ["install", "--no-audit", "--no-fund", pack()]);
}, INSTALL_MS);

afterAll(() => rmSync(root, { recursive: true, force: true }));

const horde = (project, ...args) =>
  exec(project.repo, join(app, "node_modules/.bin/horde"), args, project.env);

function projectWithWriter() {
  const project = new Project();
  project.template("flow", [shell("write", "echo {{task}} > note.txt", { scope: ["note.txt"] })]);
  return project;
}

test("the installed command has the built-in templates", () => {
  const summary = JSON.parse(horde(new Project(), "run", "simulated", "--objective", "try it"));
  expect(summary.outputs).toEqual({ result: "simulated: both halves together" });
});

test("the installed command submits a template to a process of its own", () => {
  const project = projectWithWriter();
  const { id, branch } = JSON.parse(horde(project, "submit", "hello", "--template", "flow"));
  horde(project, "watch", id);
  expect(project.show(branch, "note.txt")).toBe("hello");
});

test("the installed command has the parser that it loads only to place a problem", () => {
  const project = new Project();
  project.write("broken.toml", 'name = "broken"\nversion = "1"\n[[steps]]\nid = "a"\nneds = []\n');
  expect(() => horde(project, "validate", "broken.toml")).toThrow("broken.toml:5:1: error[unknown-key]");
});

test("a program that imports the package type-checks and runs", () => {
  const project = projectWithWriter();
  writeFileSync(
    join(app, "main.ts"),
    `import { compile, run } from "horde-plan";
    const input = { repo: ${JSON.stringify(project.repo)}, template: "flow", objective: "typed" };
    const { plan_hash } = await compile(input);
    const summary = await run({ ...input, expect: plan_hash });
    console.log(summary.branch);

    // @ts-expect-error: inputs are typed
    export const wrongInput = () => run({ concurrency: "many" });
    // @ts-expect-error: results are typed
    export const wrongResult: number = summary.branch;`,
  );
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
  const tsc = join(CHECKOUT, "node_modules/.bin/tsc");
  // tsc reports on stdout, which a thrown error would not show.
  expect(exec(app, "sh", ["-c", '"$@" || echo failed', "sh", tsc, ...options, "main.ts"])).toBe("");
  const branch = exec(app, process.execPath, ["main.js"], project.env).trim();
  expect(project.show(branch, "note.txt")).toBe("typed");
});

test("a default install has none of Temporal's packages, and --temporal says what to install", async () => {
  expect(existsSync(join(app, "node_modules/@temporalio"))).toBe(false);
  const project = projectWithWriter();
  project.git("remote", "add", "origin", project.repo);
  const flags = ["--temporal", "127.0.0.1:1"];
  expect(() => horde(project, "run", "flow", "--objective", "x", ...flags)).toThrow(
    /npm install @temporalio\/client@\S+\n/,
  );
  expect(() => horde(project, "worker", ...flags)).toThrow(/npm install .*@temporalio\/worker@/);
});
