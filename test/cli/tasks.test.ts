import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { outcomes, Project, shell, simulated } from "../support/project.js";

const FLAKY = shell("flaky", 'echo "try $HORDE_ATTEMPT"; echo new > new.txt; test "$HORDE_ATTEMPT" = 2', {
  attempts: 2,
  scope: ["new.txt"],
});

test("run prints JSON when piped, with progress on stderr, and summary repeats it", async () => {
  const project = new Project();
  project.template("flow", [FLAKY], { outputs: { said: "flaky.result" } });
  const { code, stdout, stderr } = await project.horde("run", "flow");
  const summary = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(summary).toMatchObject({
    status: "succeeded",
    base: project.git("rev-parse", "HEAD"),
    branch: `horde/${summary.task}`,
    integrated_head: project.git("rev-parse", summary.branch),
    outputs: { said: "try 2" },
    steps: [{ name: "flaky", kind: "command", state: "succeeded", attempts: 2 }],
  });
  expect(stderr).toMatch(/flaky: failed.*flaky: started, attempt 2/s);
  expect(await project.json(["summary", "last"])).toEqual(summary);
});

test("as text, a success ends with the branch, the files and the next command", async () => {
  const project = new Project();
  project.template("flow", [FLAKY]);
  const { stdout } = await project.horde("run", "flow", "--format", "text");
  const { branch } = await project.json(["summary", "last"]);
  expect(stdout).toMatch(new RegExp(`Branch +${branch}\nChanged +A new.txt\n.*git merge ${branch}\n$`, "s"));
  expect(stdout).not.toContain("\x1b");
});

test("a failure exits 1, and as text shows the cause and how to go on", async () => {
  const project = new Project();
  project.template("flow", [
    shell("bad", "echo the cause >&2; exit 3"),
    simulated("after", { needs: ["bad"] }),
  ]);
  const { code, stdout } = await project.horde("run", "flow", "--format", "text");
  expect(code).toBe(1);
  expect(stdout).toMatch(/the cause.*horde logs \w{8} bad\n +horde resume \w{8}/s);
  expect(outcomes(await project.json(["summary", "last"]))).toEqual({ bad: "failed", after: "blocked" });
});

test("a task is named by its id, a prefix, its branch or last; list is newest first", async () => {
  const [project, other] = [new Project(), new Project()];
  expect(await project.json(["list"])).toEqual([]);
  expect(await project.horde("summary", "last")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no task has run"),
  });
  const first = await project.run([simulated("a")]);
  const second = await project.run([simulated("b")]);
  const foreign = await other.run([simulated("c")], { args: ["--data-dir", project.dataDir] });

  const found = async (name) => (await project.json(["summary", name])).task;
  for (const name of [first.task, first.task.slice(0, 8), first.branch])
    expect(await found(name)).toBe(first.task);
  expect(await found("last")).toBe(second.task);
  expect((await project.horde("summary", "zzz")).code).toBe(2);

  const listed = async (...args) => (await project.json(["list", ...args])).map(({ id }) => id);
  expect(await listed()).toEqual([foreign.task, second.task, first.task]);
  expect(await listed("--repo", ".", "--limit", "1")).toEqual([second.task]);
  expect((await project.horde("list", "--format", "text")).stdout).toMatch(
    new RegExp(`^${first.task.slice(0, 8)} +succeeded .*flow +repo +the goal$`, "m"),
  );
});

test("inspect and metrics account for every attempt", async () => {
  const project = new Project();
  const { plan_hash, integrated_head } = await project.run([FLAKY, { id: "look" }]);
  const { task, attempts } = await project.json(["inspect", "last"]);
  expect(task).toMatchObject({ objective: "the goal", status: "succeeded", plan_hash });
  expect(Object.keys(task.pins)).toEqual(["flow@1"]);
  expect(attempts.filter(({ step }) => step === "flaky")).toMatchObject([
    { number: 1, state: "failed", plan_hash },
    { number: 2, state: "succeeded", commit: integrated_head, error: null },
  ]);
  expect(await project.json(["metrics", "last"])).toMatchObject({
    attempts: 3,
    retries: 1,
    reported_api_cost_usd: null,
    steps: [
      { name: "flaky", attempts: 2, reported_api_cost_usd: 0 },
      { name: "look", attempts: 1, reported_api_cost_usd: null },
    ],
  });
  const text = async (command) => (await project.horde(command, "last", "--format", "text")).stdout;
  expect(await text("inspect")).toMatch(/flaky +#1 +failed.*flaky +#2 +succeeded/s);
  expect(await text("metrics")).toMatch(/^task +3 .*unknown$/m);
});

test("plan prints the hashed bytes of a task, a hash or a template", async () => {
  const project = new Project();
  const { plan_hash } = await project.run([simulated("a", { instructions: "{{task}} é" })]);
  const hashOf = async (...args) =>
    `sha256:${createHash("sha256")
      .update((await project.horde("plan", ...args)).stdout)
      .digest("hex")}`;
  expect(await hashOf("flow", "--objective", "the goal")).toBe(plan_hash);
  project.template("flow", [simulated("edited")]);
  for (const target of ["last", plan_hash, plan_hash.slice(7, 19)])
    expect(await hashOf(target)).toBe(plan_hash);
  expect(await hashOf("flow", "--objective", "the goal")).not.toBe(plan_hash);
});

test("logs prints the latest attempt, a chosen one, or an agent's prompt", async () => {
  const project = new Project();
  await project.run([FLAKY, { id: "look", instructions: "Look closely" }]);
  const logs = (...args) => project.horde("logs", "last", ...args);
  expect((await logs("flaky")).stdout).toBe("try 2\n");
  expect((await logs("flaky", "--attempt", "1")).stdout).toBe("try 1\n");
  expect((await logs("look", "--prompt")).stdout).toBe(project.prompt("look"));
  for (const [args, cause] of [
    [["flaky", "--attempt", "3"], "no attempt 3"],
    [["flaky", "--prompt"], "not an agent step"],
    [["flakey"], 'did you mean "flaky"'],
  ])
    expect(await logs(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
