import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/catalogue.js";
import { list } from "../../src/operations/list.js";
import { BIN, Project, simulated } from "../support/project.js";
import { runningStep } from "./client.js";

test("arguments come from the command line or from stdin", async () => {
  const project = new Project();
  project.write("goal.md", "from a file\n");
  const input = JSON.stringify({ template: "simulated", objective_file: "goal.md" });
  const options = { input: `\uFEFF${input}`, cwd: project.repo, env: project.env };
  const piped = JSON.parse(
    execFileSync(process.execPath, [BIN, "call", "validate", "-"], options).toString(),
  );
  expect(await project.json(["call", "run", input])).toMatchObject({
    status: "succeeded",
    objective: "from a file",
    plan_hash: piped.plan_hash,
  });
  expect(await project.json(["call"])).toContainEqual(expect.objectContaining({ name: "submit_task" }));
});

test.each([
  [["list_task"], /no operation "list_task".*"list_tasks"/s],
  [["constructor"], /no operation/],
  [["summary", "{task: 1}"], /not JSON/],
  [["summary", "[]"], /the input/],
  [["list_tasks", '{"dataDir": "x"}'], /dataDir/],
  [["list_workers"], /only a running step/],
  [["run", '{"template": "simulated", "objective": "x", "expect": "other"}'], /the plan's hash is/],
])("call %j exits 2 with a cause and a hint", async (args, cause) => {
  const { code, stdout, stderr } = await new Project().horde("call", ...args);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(cause);
  expect(stderr).toMatch(/hint: \S/);
});

test("bad steps are refused with each of their problems", async () => {
  const project = new Project();
  const { task, plan_hash } = await project.run([simulated("a")]);
  const steps = [simulated("b", { needs: ["absent"] }), simulated("c", { needs: ["missing"] })];
  const { code, stderr } = await project.horde("call", "add_steps", JSON.stringify({ task, steps }));
  expect(code).toBe(2);
  expect(stderr).toMatch(/absent.*missing/s);
  expect((await project.json(["summary", task])).plan_hash).toBe(plan_hash);
});

test("a step may name its own task and itself, and no other", async () => {
  const project = new Project();
  const { env, finish } = await runningStep(project);
  const codeOf = async (input) =>
    (await project.start(["call", "list_workers", JSON.stringify(input)], { env }).ended).code;
  expect(await codeOf({ task: env.HORDE_TASK_ID, worker: "hold" })).toBe(0);
  expect([await codeOf({ task: "other" }), await codeOf({ worker: "other" })]).toEqual([2, 2]);
  await finish();
  expect(await codeOf({})).toBe(2);
});

test("with a worker token, every other command and the library refuse, and change nothing", async () => {
  const project = new Project();
  const env = { HORDE_WORKER_TOKEN: "any" };
  const lines = COMMANDS.map(({ usage }) => usage.split(" ").filter((word) => !word.startsWith("[")));
  for (const words of lines.filter(([name]) => name !== "call" && name !== "mcp")) {
    const { code, stderr } = await project.start(words, { env }).ended;
    expect([words, code, stderr]).toEqual([words, 2, expect.stringContaining("only worker operations")]);
  }
  await expect(list({ repo: project.repo, env: { ...project.env, ...env } })).rejects.toThrow(
    "only worker operations",
  );
  expect([existsSync(project.dataDir), project.git("status", "--porcelain")]).toEqual([false, ""]);
  for (const words of [["--version"], ["run", "--help"]])
    expect((await project.start(words, { env }).ended).code).toBe(0);
});
