import { expect, test } from "vitest";
import { call } from "../coordination/calls.js";
import { eventually, outcomes, reply, shell, stepOf } from "../support/project.js";
import { Fleet, serverForFile } from "./fleet.js";

const server = serverForFile();

const gate = { id: "gate", kind: "approval", instructions: "Ship?" };

test("a task that waits for approval goes on after it, and one that failed after a resume", async () => {
  const fleet = new Fleet(server);
  const mended = fleet.flag("mended");
  await fleet.worker();
  const steps = [
    shell("install", "echo built > built; echo once >> README.md"),
    { ...gate, needs: ["install"] },
    shell("ship", `${mended.test} && cat built && echo \${gate.result}`, { needs: ["gate"] }),
  ];
  const { task } = await fleet.runThere(steps, { code: 3 });
  await fleet.json(["approve", task, "--note", "go"]);
  expect(outcomes(await fleet.watched(task, 1))).toEqual({
    install: "succeeded",
    gate: "succeeded",
    ship: "failed",
  });
  mended.raise();
  const summary = await fleet.json(["resume", task]);
  expect(stepOf(summary, "ship").result).toBe("built\ngo");
  expect(fleet.show(summary.branch, "README.md")).toBe("start\nonce");
});

test("a running task takes approvals and added steps, and shows its logs as they grow", async () => {
  const fleet = new Fleet(server);
  const go = fleet.flag("go");
  await fleet.workers(2);
  const task = await fleet.submit([
    gate,
    shell("slow", `echo first; ${go.wait}; echo last`, { scope: ["x"] }),
  ]);
  await fleet.holderOf(task, "slow", []);
  const following = fleet.start(["logs", task, "slow", "-f"]);
  await eventually(() => following.output.stdout === "first\n");
  expect((await fleet.horde("approve", task, "nothing")).stderr).toContain('nothing named "nothing" waits');
  await fleet.json(["approve", task, "gate"]);
  expect(outcomes(await fleet.json(["summary", task]))).toEqual({ gate: "succeeded", slow: "running" });
  const steps = [shell("more", "echo more > more", { scope: ["more"], needs: ["gate"] })];
  const { plan_hash } = await fleet.json(["call", "add_steps", JSON.stringify({ task, steps })]);
  go.raise();
  const summary = await fleet.watched(task);
  expect(summary.plan_hash).toBe(plan_hash);
  expect(fleet.show(summary.branch, "more")).toBe("more");
  expect((await following.ended).stdout).toBe("first\nlast\n");
});

test("steps on different workers claim paths, hand them over, and share messages and artifacts", async () => {
  const fleet = new Fleet(server);
  const [begun, given, done] = ["begun", "given", "done"].map((name) => fleet.flag(name));
  await fleet.workers(2);
  const giver = [
    begun.wait,
    `! ${call("claim_paths", { paths: ["taker"] })}`,
    call("claim_paths", { paths: ["extra"] }),
    call("transfer_claim", { to: "taker", path: "extra" }),
    call("put_artifact", { name: "spec", content: "the spec" }),
    call("send_message", { destination: "taker", body: "yours now" }),
    given.set,
    done.wait,
  ];
  const taker = [
    begun.set,
    given.wait,
    call("read_messages", {}, "extra"),
    call("get_artifact", { name: "spec" }, "taker"),
    call("list_workers", {}, "&1"),
    done.set,
  ];
  const summary = await fleet.runThere([
    shell("giver", `set -e; ${giver.join("; ")}`, { scope: ["giver"] }),
    shell("taker", `set -e; ${taker.join("; ")}`, { scope: ["taker"] }),
  ]);
  expect(fleet.show(summary.branch, "extra")).toContain("yours now");
  expect(fleet.show(summary.branch, "taker")).toContain("the spec");
  expect(JSON.parse(stepOf(summary, "taker").result)).toMatchObject([
    { claims: ["giver"] },
    { claims: ["taker", "extra"] },
  ]);
  expect((await fleet.horde("logs", summary.task, "giver")).stdout).toContain("claim conflict");
});

test("a planner proposes steps, and an agent's question waits for its answer", async () => {
  const fleet = new Fleet(server);
  await fleet.workers(2);
  fleet.agent(
    "plan",
    `${call("propose_steps", { steps: [{ id: "build", instructions: "build", scope: ["out"] }] })}; ${reply()}`,
  );
  fleet.agent(
    "build",
    `echo $HORDE_ATTEMPT >> out; ${call("request_question", { question: "Which?" })}; ${reply()}`,
  );
  const { task, questions } = await fleet.runThere([{ id: "plan", role: "planner", instructions: "plan" }], {
    code: 3,
  });
  expect(questions).toMatchObject([{ id: "q1", step: "build", text: "Which?" }]);
  await fleet.json(["answer", task, "q1", "the blue one"]);
  const summary = await fleet.watched(task);
  expect(fleet.prompt("build", 2)).toContain("the blue one");
  expect(fleet.show(summary.branch, "out")).toBe("1\n2");
});

test("a cancel stops the step, keeps its files and undoes the others, and a resume goes on from them", async () => {
  const fleet = new Fleet(server);
  const [begun, go] = [fleet.flag("begun"), fleet.flag("go")];
  await fleet.worker();
  fleet.agent(
    "work",
    `echo $HORDE_ATTEMPT >> draft; echo $$ > ${fleet.root}/pid; ${begun.set}; ${go.wait}; ${reply()}`,
  );
  const task = await fleet.submit([
    shell("create", "true", { compensate: ["sh", "-c", "echo $HORDE_DATA_DIR"] }),
    { id: "work", instructions: "work", scope: ["draft"], needs: ["create"] },
  ]);
  await begun.raised();
  expect(await fleet.json(["cancel", task])).toMatchObject({ cancelled: true, warnings: [] });
  expect(() => process.kill(Number(fleet.read("../pid")), 0)).toThrow("ESRCH");
  const summary = await fleet.json(["summary", task]);
  expect(outcomes(summary)).toEqual({
    create: "compensated",
    work: "cancelled",
    "create[undo]": "succeeded",
  });
  expect(stepOf(summary, "create[undo]").result).toContain("/w1/data/");
  go.raise();
  expect(fleet.show((await fleet.json(["resume", task])).branch, "draft")).toBe("1\n2");
});

test("without a worker, a task says so and can be cancelled", async () => {
  const fleet = new Fleet(server);
  const task = await fleet.submit([shell("a", "true")]);
  const [warning] = await eventually(async () => {
    const { warnings } = await fleet.json(["summary", task]);
    return warnings.length > 0 && warnings;
  });
  expect(warning).toContain(`horde worker --temporal ${server.address}`);
  expect(await fleet.json(["cancel", task])).toMatchObject({ status: "cancelled" });
  await fleet.worker();
  expect(outcomes(await fleet.json(["resume", task]))).toEqual({ a: "succeeded" });
});

test("a budget stops the task until it is raised", async () => {
  const fleet = new Fleet(server);
  await fleet.worker();
  const steps = [shell("a", "sleep 1.1"), shell("b", "true", { needs: ["a"] })];
  const { task, reason } = await fleet.runThere(steps, { code: 3, top: { budget: { seconds: 1 } } });
  expect(reason).toContain("seconds budget is used up");
  expect((await fleet.json(["resume", task, "--budget-seconds", "100"])).status).toBe("succeeded");
});

test("a cancel ends steps that wait for each other in the shared workspace", async () => {
  const fleet = new Fleet(server);
  const [begun, never] = [fleet.flag("begun"), fleet.flag("never")];
  await fleet.worker();
  // Temporal hands out ready steps in any order, so they count who came before them.
  const script = [
    "echo x >> README.md; turn=$(grep -c x README.md)",
    `if [ $turn = 3 ]; then ${begun.set}; fi`,
    `if [ $turn = 50 ]; then ${never.wait}; fi`,
  ].join("; ");
  const task = await fleet.submit(Array.from({ length: 60 }, (_, at) => shell(`s${at}`, script)));
  await begun.raised();
  expect(await fleet.json(["cancel", task])).toMatchObject({ status: "cancelled" });
});

test("a task whose branch is checked out says so, and can still be cancelled", async () => {
  const fleet = new Fleet(server);
  const go = fleet.flag("go");
  await fleet.worker();
  const task = await fleet.submit([
    shell("a", `${go.wait}; echo a > a`, { scope: ["a"] }),
    shell("b", "sleep 30", { needs: ["a"] }),
  ]);
  fleet.git("switch", "--quiet", `horde/${task}`);
  go.raise();
  await eventually(async () =>
    (await fleet.json(["summary", task])).warnings.join().includes("is checked out"),
  );
  expect((await fleet.horde("cancel", task)).stderr).toContain("the cancel is on record");
  fleet.git("switch", "--quiet", "main");
  expect(outcomes(await fleet.watched(task, 2))).toEqual({ a: "succeeded", b: "cancelled" });
});
