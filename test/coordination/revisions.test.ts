import { expect, test } from "vitest";
import { outcomes, Project, reply, shell, simulated, stepOf, whenFailed } from "../support/project";
import { call, settled } from "./calls";

const propose = (steps) => call("propose_steps", { steps });
const add = (project, steps) => project.horde("call", "add_steps", JSON.stringify({ task: "last", steps }));

test("a proposal joins the planner's inclusion, runs before its successors, and audits under its own plan", async () => {
  const project = new Project();
  project.template(
    "inner",
    [{ id: "plan", role: "planner" }, shell("after", "cat made", { needs: ["plan"] })],
    { inputs: ["task"] },
  );
  project.agent(
    "x.plan",
    `${propose([shell("make", "echo {{task}} ${plan.result} > made", { scope: ["made"] })])} && ${reply()}`,
  );
  const run = await project.run([{ id: "x", template: "inner", inputs: { task: "t" } }]);
  expect(stepOf(run, "x.after").result).toBe("the goal done");
  const { attempts } = await project.json(["inspect", "last"]);
  expect(JSON.parse((await project.horde("plan", run.plan_hash)).stdout).parent).toBe(attempts[0].plan_hash);
  expect(await project.json(["audit", run.branch])).toMatchObject({
    verified: true,
    step: "x.make",
    plan_hash: run.plan_hash,
  });
  expect((await project.json(["audit", attempts[0].plan_hash])).tasks).toEqual([run.task]);

  const again = await project.json(["rerun", "last"]);
  expect([project.calls(), again.plan_hash, stepOf(again, "x.make").reused_from]).toEqual([
    ["x.plan"],
    run.plan_hash,
    run.task,
  ]);
});

test.each([
  [
    "a misspelt key",
    [simulated("ok"), simulated("bad", { atempts: 2 })],
    /steps\[1\]\.atempts: unknown-key.*"attempts"/,
  ],
  ["a cycle through a successor", [simulated("late", { needs: ["after"] })], /cycle/],
  ["an id that is taken", [simulated("after")], /duplicate-step/],
  ["an unknown role", [{ id: "n", role: "nobody" }], /unknown-role/],
  ["a delivery", [{ id: "n", kind: "delivery" }], /delivery cannot/],
  ["an inclusion", [{ id: "n", template: "simulated" }], /cannot be included/],
  ["the user's checkout", [shell("n", "true", { workspace: "checkout" })], /user's checkout/],
  ["horde's own files", [{ id: "n", scope: [".horde"] }], /horde's own/],
  ["a prompt file", [{ id: "n", instructions_file: "../../README.md" }], /have no files/],
])("a proposal with %s changes nothing, and the planner is told why", async (_, steps, reason) => {
  const project = new Project();
  project.agent("plan", `${propose(steps)}; test $? = 2 && ${reply()}`);
  const run = await project.run([{ id: "plan", role: "planner" }, simulated("after", { needs: ["plan"] })]);
  expect([run.steps.length, run.plan_hash]).toEqual([
    2,
    (await project.json(["validate", "flow", "--objective", "the goal"])).plan_hash,
  ]);
  expect((await project.horde("logs", "last", "plan")).stdout).toMatch(reason);
});

test("only a planner may propose", async () => {
  const project = new Project();
  project.agent("work", `${propose([simulated("more")])}; test $? = 2 && ${reply()}`);
  expect((await project.run([{ id: "work" }])).steps).toHaveLength(1);
});

test("a retry may repeat its proposal, and a repair that is not needed skips no successor", async () => {
  const project = new Project();
  project.agent(
    "plan",
    `${propose([shell("check", "true"), simulated("fix", whenFailed("check"))])} && test $HORDE_ATTEMPT = 2 && ${reply()}`,
  );
  const run = await project.run([
    { id: "plan", role: "planner", attempts: 2 },
    simulated("after", { needs: ["plan"] }),
  ]);
  expect(outcomes(run)).toEqual({
    plan: "succeeded",
    after: "succeeded",
    check: "succeeded",
    fix: "not_needed",
  });
});

test("add_steps can repair a failed task, without running the failure again", async () => {
  const project = new Project();
  project.template("inner", [shell("say", "echo word")], { outputs: { said: "say.result" } });
  const run = await project.run(
    [{ id: "x", template: "inner" }, shell("check", `echo ran >> ${project.path("../ran")}; false`)],
    { code: 1 },
  );
  expect((await add(project, [simulated("bad", { needs: ["nope"] })])).code).toBe(2);
  expect((await project.json(["summary", "last"])).plan_hash).toBe(run.plan_hash);
  expect(
    (
      await add(project, [
        shell("fix", "echo ${x.said}", { needs: ["check", "x"], when: { step: "check", status: "failed" } }),
      ])
    ).code,
  ).toBe(0);
  const summary = await settled(project, run.task);
  expect([summary.status, stepOf(summary, "fix").result, project.lines("../ran")]).toEqual([
    "succeeded",
    "word",
    ["ran"],
  ]);
});

test("a running task takes added steps, and a kill loses none of them", async () => {
  const project = new Project();
  const [started, added, go] = ["started", "added", "go"].map((name) => project.flag(name));
  project.template("flow", [shell("slow", `${started.set}; ${go.wait}`)]);
  const owner = project.start(["run", "flow"]);
  await started.raised();
  await add(project, [shell("beside", added.set), shell("later", "echo later", { needs: ["slow"] })]);
  await added.raised();
  owner.child.kill("SIGKILL");
  await owner.ended;
  go.raise();
  expect(outcomes(await project.json(["resume", "last"]))).toEqual({
    slow: "succeeded",
    beside: "succeeded",
    later: "succeeded",
  });
});

test("a proposal cannot make a failure of the plan count as handled", async () => {
  const project = new Project();
  project.agent("plan", `${propose([simulated("excuse", whenFailed("check"))])}; ${reply()}`);
  await project.run([shell("check", "false"), { id: "plan", role: "planner" }], { code: 1 });
  expect((await project.horde("logs", "last", "plan")).stdout).toMatch(/may not handle.*"check"/);
});

test("a proposed step that follows an unneeded repair skips no successor", async () => {
  const project = new Project();
  project.agent("plan", `${propose([simulated("extra", { needs: ["fix"] })])} && ${reply()}`);
  const run = await project.run([
    shell("check", "true"),
    simulated("fix", whenFailed("check")),
    { id: "plan", role: "planner" },
    simulated("review", { needs: ["plan"] }),
  ]);
  expect(outcomes(run)).toMatchObject({ extra: "not_needed", review: "succeeded" });
});
