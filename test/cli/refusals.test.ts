import { existsSync, mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Project, shell, simulated } from "../support/project.js";

async function expectRefusal(project, cause, { template = "flow", args = [], code = 2, ...options } = {}) {
  const result = await project.start(["run", template, ...args], options).ended;
  expect(result.stderr).toMatch(cause);
  expect(result.code).toBe(code);
  expect(existsSync(project.dataDir)).toBe(false);
  expect(project.git("branch", "--list", "horde/*")).toBe("");
}

test("a plan with a delivery that is not enabled validates, and is refused before its first step", async () => {
  const project = new Project();
  project.template("flow", [shell("first", "true"), { id: "late", needs: ["first"], kind: "delivery" }]);
  expect((await project.json(["validate", "flow"])).ok).toBe(true);
  await expectRefusal(project, /delivery is not enabled.*hint:/s);
});

test.each([
  [{ allow_commands: false }, /allow_commands = false/],

  [{ providers: { default: { kind: "tuara" } } }, /TUARA_API_KEY, which is not set/],
  [{ providers: { default: { kind: "command", program: "no-such-agent" } } }, /"no-such-agent".*not found/],
])("the settings %j refuse the task", async (settings, cause) => {
  const project = new Project();
  project.settings(settings);
  project.template("flow", [shell("first", "true"), { id: "agent" }]);
  await expectRefusal(project, cause);
});

test("with no agent installed, run says how to get one and simulates none", async () => {
  const project = new Project();
  project.write("../home/.config/horde/config.toml", "");
  project.template("flow", [{ id: "agent" }]);
  await expectRefusal(project, /neither claude nor codex is on PATH.*hint: install/s, {
    env: { PATH: project.path("../empty") },
  });
});

test("a folder without git can validate, but not run", async () => {
  const project = new Project();
  const cwd = project.path("../plain");
  mkdirSync(cwd);
  const file = project.template("flow", [simulated("a")]);
  expect((await project.start(["validate", file], { cwd }).ended).code).toBe(0);
  await expectRefusal(project, /not in a git repository.*git init/s, { cwd, template: file });
});

test("--expect starts only the plan that was reviewed", async () => {
  const project = new Project();
  project.template("flow", [shell("work", "echo edited")]);
  const stale = (await project.json(["validate", "flow"])).plan_hash;
  project.template("flow", [shell("work", "echo edited again")]);
  const { plan_hash } = await project.json(["validate", "flow"]);
  await expectRefusal(project, `${plan_hash}, not ${stale}`, { args: ["--expect", stale], code: 1 });
  expect(await project.json(["run", "flow", "--expect", plan_hash])).toMatchObject({ plan_hash });
});
