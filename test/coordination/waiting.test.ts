import { expect, test } from "vitest";
import {
  eventually,
  outcomes,
  Project,
  reply,
  shell,
  simulated,
  stepOf,
  whenFailed,
} from "../support/project";
import { call, settled } from "./calls";

const gated = [
  shell("count", "echo 3"),
  { id: "gate", kind: "approval", needs: ["count"], instructions: "Ship ${count.result}?" },
  shell("ship", "echo ${gate.result}", { needs: ["gate"] }),
];

test("an approval waits with its question, across a resume, and its approver is on record", async () => {
  const project = new Project();
  const run = await project.run(gated, { code: 3 });
  expect([run.status, outcomes(run).gate, run.questions[0].text]).toEqual(["waiting", "waiting", "Ship 3?"]);
  expect((await project.json(["resume", "last"], 3)).questions).toEqual(run.questions);
  expect((await project.horde("summary", "last", "--format", "text")).stdout).toMatch(
    /horde approve \w+ gate/,
  );
  expect((await project.horde("approve", "last", "ship")).code).toBe(2);
  await project.json(["approve", "last", "gate", "--note", "go"]);
  expect(stepOf(await settled(project, run.task), "ship").result).toBe("go");
  expect((await project.horde("approve", "last", "gate")).code).toBe(2);
  expect((await project.json(["audit", "last"])).attempts[1].approver).toBe(
    "Tester <tester@example.invalid>",
  );
});

test("a rejection fails the step, and a branch can handle it", async () => {
  const project = new Project();
  const run = await project.run([...gated, simulated("rework", whenFailed("gate"))], { code: 3 });
  await project.json(["reject", "last", "--note", "too few"]);
  const summary = await settled(project, run.task);
  expect(outcomes(summary)).toMatchObject({ gate: "failed", ship: "blocked", rework: "succeeded" });
  expect(stepOf(summary, "gate").error).toMatch(/rejected by Tester.*too few/);
});

test("an approval takes no slot, and a live owner hears of the decision", async () => {
  const project = new Project();
  const [busy, shipped] = [project.flag("busy"), project.flag("shipped")];
  project.template("flow", [
    { id: "gate", kind: "approval" },
    shell("ship", shipped.set, { needs: ["gate"] }),
    shell("one", busy.wait),
    shell("two", `${busy.set}; exit 0`),
    shell("long", shipped.wait),
  ]);
  const owner = project.start(["run", "flow", "--concurrency", "2"]);
  await eventually(() => owner.output.stderr.includes("long: started"));
  await project.json(["approve", "last"]);
  expect((await owner.ended).code).toBe(0);
});

test("after a cancel, a resume asks again", async () => {
  const project = new Project();
  await project.run(gated, { code: 3 });
  await project.json(["cancel", "last"]);
  expect((await project.horde("approve", "last")).code).toBe(2);
  expect((await project.json(["resume", "last"], 3)).questions.map(({ id }) => id)).toEqual(["q2"]);
});

test("without autonomy nothing starts before a yes, and a repository cannot turn it on", async () => {
  const project = new Project();
  project.settings({ autonomy: false });
  const run = await project.run([{ id: "a" }], { code: 3 });
  await project.json(["answer", "last", "q1", "not yet"]);
  await project.json(["reject", "last"]);
  expect((await project.json(["resume", "last"], 3)).questions).toHaveLength(1);
  expect(project.calls()).toEqual([]);
  await project.json(["answer", "last", "q2", "yes"]);
  expect((await settled(project, run.task)).status).toBe("succeeded");
  project.write(".horde.toml", "autonomy = true\n");
  expect((await project.horde("run", "flow")).code).toBe(2);
});

test("a question costs no attempt, keeps the work, and its answer reaches the next prompt", async () => {
  const project = new Project();
  project.agent(
    "a",
    `echo $HORDE_ATTEMPT >> work; test $HORDE_ATTEMPT = 2 || ${call("request_question", { question: "Which database?" })}; ${reply()}`,
  );
  const run = await project.run([{ id: "a", scope: ["work"] }, simulated("fix", whenFailed("a"))], {
    code: 3,
  });
  expect([outcomes(run), run.integrated_head]).toEqual([{ a: "waiting", fix: "pending" }, run.base]);
  expect((await project.horde("approve", "last")).code).toBe(2);
  await project.json(["answer", "last", "a", "SQLite"]);
  const summary = await settled(project, run.task);
  expect([stepOf(summary, "a").attempts, project.show(run.branch, "work")]).toEqual([1, "1\n2"]);
  expect(project.prompt("a", 2)).toMatch(/Which database\?\nThe answer: SQLite/);
});

test("a seconds budget stops the next attempt, is not refilled, and can be raised", async () => {
  const project = new Project();
  const run = await project.run([shell("a", "sleep 0.4"), simulated("b", { needs: ["a"] })], {
    code: 3,
    top: { budget: { seconds: 0.3 } },
  });
  expect(run.reason).toMatch(/seconds budget is used up/);
  expect(outcomes(await project.json(["resume", "last"], 3)).b).toBe("pending");
  expect((await project.horde("resume", "last", "--budget-seconds", "0.1")).code).toBe(2);
  await project.json(["resume", "last", "--budget-seconds", "60"]);
  expect(
    (await project.json(["events", "last"])).find(({ kind }) => kind === "budget.raised").data.budget,
  ).toEqual({ seconds: 60 });
});

test("a usd budget is refused over an agent that reports no cost, unless tokens are set", async () => {
  const project = new Project();
  project.template("flow", [{ id: "a" }], { budget: { usd: 5 } });
  expect(await project.horde("run", "flow")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("reports no cost"),
  });
  expect(project.calls()).toEqual([]);
  await project.run([{ id: "a" }], { top: { budget: { usd: 5, tokens: 1000 } } });
});

test("a rate limit goes to the fallback, costs no attempt, keeps the work and starts no repair", async () => {
  const project = new Project();
  project.agent("a", `echo $HORDE_ROLE >> work; test $HORDE_ROLE = reviewer || exit 75; ${reply()}`);
  const run = await project.run([{ id: "a", scope: ["work"] }, simulated("fix", whenFailed("a"))], {
    top: { fallbacks: { worker: "reviewer" } },
  });
  expect([outcomes(run).fix, stepOf(run, "a").attempts, project.show(run.branch, "work")]).toEqual([
    "not_needed",
    1,
    "worker\nreviewer",
  ]);
});

test("the idle budget stops a step that changes nothing, and spares one that does or is exempt", async () => {
  const project = new Project();
  project.settings({ step_budget_seconds: 1 });
  const run = await project.run(
    [
      shell("idle", "while :; do echo talk; sleep 0.1; done", { scope: ["idle"] }),
      shell("busy", "for i in $(seq 20); do echo $i > busy; sleep 0.1; done", { scope: ["busy"] }),
      shell("exempt", "sleep 2", { scope: ["exempt"], step_budget_exempt: true }),
    ],
    { code: 1 },
  );
  expect(outcomes(run)).toEqual({ idle: "failed", busy: "succeeded", exempt: "succeeded" });
  expect(stepOf(run, "idle").error).toMatch(/^step budget exhausted/);
});

test("the only approval needs no name, although an agent's question is open too", async () => {
  const project = new Project();
  project.agent("a", `${call("request_question", { question: "Which?" })}; ${reply()}`);
  const run = await project.run([{ id: "a" }, { id: "gate", kind: "approval" }], { code: 3 });
  expect((await project.json(["approve", "last"])).step).toBe("gate");
  expect(outcomes(await settled(project, run.task))).toEqual({ a: "waiting", gate: "succeeded" });
});
