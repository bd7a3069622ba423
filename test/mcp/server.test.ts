import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/catalogue.js";
import { WORKER_OPERATIONS } from "../../src/plan/worker-operations.js";
import { BIN, outcomes, Project, shell, simulated } from "../support/project.js";
import { connect, runningStep } from "./client.js";

test("an operator gets every command as a tool, with a draft 7 schema in snake_case", async () => {
  const { tools } = await (await connect(new Project())).client.listTools();
  const names = tools.map(({ name }) => name);
  const commands = COMMANDS.map(({ usage }) => usage.split(" ")[0].replaceAll("-", "_"));
  expect(commands.filter((name) => !names.includes(name))).toEqual([
    "worker",
    "serve",
    "start",
    "stop",
    "daemon",
    "call",
    "mcp",
  ]);
  expect(names.filter((name) => name in WORKER_OPERATIONS)).toEqual([]);
  for (const { inputSchema } of tools) {
    expect(new Ajv().validateSchema(inputSchema)).toBe(true);
    expect(Object.keys(inputSchema.properties!).filter((key) => /[A-Z]|^env$|^data_dir$/.test(key))).toEqual(
      [],
    );
  }
  expect(tools.find(({ name }) => name === "resume")!.inputSchema.properties).toHaveProperty("budget_usd");
});

test("a client submits a task, follows it and reads it back", async () => {
  const project = new Project();
  project.template("flow", [shell("say", "printf 0123456789")]);
  const { json, text } = await connect(project);
  const { id: task, plan_hash } = await json("submit_task", { objective: "job", template: "flow" });
  const { summary, events } = await json("watch", { task });
  expect([summary.status, events.at(-1).kind]).toEqual(["succeeded", "task.finished"]);
  expect(await json("list_tasks")).toMatchObject([{ id: task }]);
  expect(await text("logs", { task, step: "say", max_bytes: 4 })).toMatch(/^\[6 earlier bytes.*\n6789$/);
  const bytes = await text("plan", { target: task });
  expect(`sha256:${createHash("sha256").update(bytes).digest("hex")}`).toBe(plan_hash);
  expect((await json("rerun", { task })).status).toBe("succeeded");
  expect((await json("resume", { task })).status).toBe("succeeded");
});

test("a failure is a result with a cause and a hint, and the server goes on", async () => {
  const project = new Project();
  project.template("broken", [simulated("a", { needs: ["absent"] })]);
  const { refusal, json } = await connect(project);
  expect((await refusal("sumary")).hint).toContain('"summary"');
  expect((await refusal("list_tasks", { env: {} })).error).toContain("env");
  expect((await refusal("summary")).error).toContain("task");
  expect((await refusal("claim_paths", { paths: ["a"] })).error).toContain("only a running step");
  expect((await refusal("resume", { task: "last" })).hint).toContain("horde run");
  expect((await refusal("run", { template: "broken" })).diagnostics).toMatchObject([
    { code: "unknown-step" },
  ]);
  expect(await json("list_tasks")).toEqual([]);
});

test.each(["run", "resume", "rerun"])("a task from %s outlives the client", async (operation) => {
  const project = new Project();
  const [passes, started, go] = ["passes", "started", "go"].map((name) => project.flag(name));
  await project.run([shell("hold", `${passes.test} || exit 1; ${started.set}; ${go.wait}`)], { code: 1 });
  passes.raise();
  const { client, json } = await connect(project);
  const call = json(operation, operation === "run" ? { template: "flow" } : { task: "last" });
  await started.raised();
  await client.close();
  const { task, status } = await call;
  expect(status).toBe("running");
  go.raise();
  expect((await project.horde("watch", task)).code).toBe(0);
});

test("a client approves a step that waits", async () => {
  const project = new Project();
  project.template("flow", [{ id: "gate", kind: "approval", instructions: "Ship?" }]);
  const { json } = await connect(project);
  const { task, status } = await json("run", { template: "flow" });
  expect(status).toBe("waiting");
  await json("approve", { task, step: "gate" });
  expect(outcomes((await json("watch", { task })).summary)).toEqual({ gate: "succeeded" });
});

test("a step gets the worker operations and no others", async () => {
  const project = new Project();
  const step = await runningStep(project);
  const { client, json, refusal } = await connect(project, step.env);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(Object.keys(WORKER_OPERATIONS));
  expect(JSON.stringify(tools)).not.toContain("$ref");
  await json("put_artifact", { name: "note", content: "kept" });
  expect(JSON.stringify(await json("get_artifact", { name: "note" }))).toContain("kept");
  expect((await refusal("cancel", { task: "last" })).error).toContain("only worker operations");
  expect((await step.finish()).status).toBe("succeeded");
});

test("it speaks 2024-11-05, survives a bad line, and answers before it exits on a closed stdin", () => {
  const project = new Project();
  const line = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const hello = {
    protocolVersion: "2024-11-05",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  };
  const input = `${line(1, "initialize", hello)}\nnot json\n${line(2, "tools/call", { name: "list_tasks" })}\n`;
  const { status, stdout } = spawnSync(process.execPath, [BIN, "mcp"], {
    input,
    env: project.env,
    cwd: project.repo,
    encoding: "utf8",
    timeout: 20_000,
  });
  expect(status).toBe(0);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((answer) => JSON.parse(answer).result),
  ).toMatchObject([{ protocolVersion: "2024-11-05" }, { content: [{ text: "[]" }] }]);
});
