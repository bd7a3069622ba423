import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Project, shell, simulated } from "../support/project.js";

test("templates lists the project's and the built-ins, with overrides and broken files", async () => {
  const project = new Project();
  project.template("nextjs", [simulated("a")]);
  project.template("broken", [simulated("a", { neds: [] })]);
  const found = Object.fromEntries((await project.json(["templates"])).map((each) => [each.name, each]));
  expect(Object.keys(found).sort()).toEqual([
    "broken",
    "each-package",
    "fix-round",
    "fix-until-green",
    "github-actions",
    "local-implementation",
    "nextjs",
    "simulated",
  ]);
  expect(found).toMatchObject({
    nextjs: { version: "1", source: ".horde/templates/nextjs.toml", overrides: true, broken: false },
    simulated: { source: "builtin", overrides: false },
    broken: { broken: true },
  });
  expect((await project.horde("templates", "--format", "text")).stdout).toContain("horde validate broken");
});

test("validate prints the plan as JSON or as text", async () => {
  const project = new Project();
  project.template("flow", [{ id: "write", scope: ["src"] }, shell("test", "true", { needs: ["write"] })]);
  const { plan_hash, steps } = await project.json(["validate", "flow"]);
  expect(steps).toEqual([
    { id: "write", kind: "agent", role: "worker", needs: [], scope: ["src"], attempts: 1 },
    { id: "test", kind: "command", role: null, needs: ["write"], scope: [], attempts: 1 },
  ]);
  const { stdout } = await project.horde("validate", "flow", "--format", "text");
  expect(stdout).toMatch(new RegExp(`write +worker +src\ntest +command +write\n.*Plan ${plan_hash}`, "s"));
});

test("validate with no name checks all, and reports as JSON on stdout and as text on stderr", async () => {
  const project = new Project();
  project.template("flow", [simulated("build"), simulated("ship", { needs: ["biuld"] })]);
  const { code, stdout, stderr } = await project.horde("validate");
  const { diagnostics, templates } = JSON.parse(stdout);
  expect(code).toBe(2);
  expect(templates.filter(({ ok }) => !ok)).toMatchObject([{ name: "flow" }]);
  expect(diagnostics).toMatchObject([{ code: "unknown-step", hint: 'did you mean "build"?' }]);
  const [{ file, line, column }] = diagnostics;
  expect(stderr).toContain(`${file}:${line}:${column}: error[unknown-step]`);
});

test("an empty .git folder is not the top of a repository, as it is not for git", async () => {
  const project = new Project();
  project.template("flow", [simulated("a")]);
  mkdirSync(project.path("sub/.git"), { recursive: true });
  expect(project.git("-C", "sub", "rev-parse", "--show-toplevel")).toBe(project.repo);
  expect((await project.json(["validate", "flow", "--repo", "sub"])).ok).toBe(true);
});
