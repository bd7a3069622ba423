import { chmodSync, renameSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { eventually, outcomes, reply, shell, stepOf } from "../support/project.js";
import { Fleet, serverForFile } from "./fleet.js";

vi.setConfig({ testTimeout: 120_000 });
const server = serverForFile();

/** One agent that writes a line for each attempt, and then waits for `go`. */
function slowAgent(keys = {}) {
  const fleet = new Fleet(server);
  const [begun, go] = [fleet.flag("begun"), fleet.flag("go")];
  fleet.agent(
    "work",
    `echo $HORDE_ATTEMPT >> draft; echo $$ > ${fleet.root}/pid; ${begun.set}; ${go.wait}; ${reply()}`,
  );
  const steps = [
    { id: "work", instructions: "work", scope: ["draft"], ...keys },
    shell("next", "cat draft", { needs: ["work"] }),
  ];
  return { fleet, steps, begun, go };
}

const commitsOf = (fleet, { base, branch }) => Number(fleet.git("rev-list", "--count", `${base}..${branch}`));

test("a server that is away for longer than a heartbeat may be missed costs no second call of the agent", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  await fleet.workers(2);
  fleet.template("flow", steps);
  const client = fleet.start(["run", "flow", ...fleet.flags]);
  await begun.raised();
  await server.kill();
  const killed = Date.now();
  await eventually(() => client.output.stderr.includes("cannot be reached"));
  go.raise();
  await eventually(() => Date.now() - killed > 13_000);
  await server.start();
  const summary = JSON.parse((await client.ended).stdout);
  expect([summary.status, stepOf(summary, "next").result, commitsOf(fleet, summary)]).toEqual([
    "succeeded",
    "1",
    1,
  ]);
  expect(fleet.calls()).toEqual(["work"]);
});

test.for(["SIGKILL", "SIGINT"])(
  "a task ends without its client after %s, which learns of that with no worker left",
  async (signal) => {
    const { fleet, steps, begun, go } = slowAgent();
    const worker = await fleet.worker();
    fleet.template("flow", steps);
    const client = fleet.start(["run", "flow", ...fleet.flags]);
    await begun.raised();
    client.child.kill(signal);
    expect((await client.ended).code).toBe(signal === "SIGINT" ? 130 : null);
    const [{ id, status }] = await fleet.json(["list"]);
    expect(status).toBe("running");
    go.raise();
    await server.histories(id);
    worker.child.kill();
    expect((await worker.ended).code).toBe(0);
    await fleet.json(["publish", id]);
    const summary = await fleet.json(["summary", id]);
    expect([summary.status, fleet.show(summary.branch, "draft"), fleet.calls()]).toEqual([
      "succeeded",
      "1",
      ["work"],
    ]);
  },
);

test("an approval is refused, and not recorded, while the server is away", async () => {
  const fleet = new Fleet(server);
  await fleet.worker();
  const { task } = await fleet.runThere([{ id: "gate", kind: "approval" }], { code: 3 });
  await server.kill();
  const { stderr } = await fleet.horde("approve", task).finally(() => server.start());
  expect(stderr).toContain("cannot be reached");
  await fleet.json(["approve", task]);
  expect((await fleet.watched(task)).status).toBe("succeeded");
});

test("a worker that is stopped hands its agent's files to another", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  const workers = await fleet.workers(2);
  const task = await fleet.submit(steps);
  await begun.raised();
  const first = await fleet.holderOf(task, "work", workers);
  first.child.kill();
  expect((await first.ended).code).toBe(0);
  go.raise();
  const summary = await fleet.watched(task);
  expect([stepOf(summary, "next").result, stepOf(summary, "work").attempts]).toEqual(["1\n2", 1]);
});

test("a worker that is killed and started again stops the agent that it left, and keeps its files", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  const first = await fleet.worker();
  const task = await fleet.submit(steps);
  await begun.raised();
  const orphan = Number(fleet.read("../pid"));
  first.child.kill("SIGKILL");
  await first.ended;
  expect((await fleet.worker({ again: first })).name).toBe(first.name);
  await eventually(() => !fleet.lines(`/proc/${orphan}/status`).some((line) => /^State:\s+[RS]/.test(line)));
  go.raise();
  expect(stepOf(await fleet.watched(task), "next").result).toBe("1\n2");
});

test("an agent whose worker is killed during the checks is not asked again", async () => {
  const fleet = new Fleet(server);
  const [checking, go] = [fleet.flag("checking"), fleet.flag("go")];
  const workers = await fleet.workers(2);
  fleet.agent("work", `echo paid > draft; ${reply()}`);
  const checks = [["sh", "-c", `echo checking; ${checking.set}; ${go.wait}; test -s draft`]];
  const task = await fleet.submit([{ id: "work", instructions: "work", scope: ["draft"], checks }]);
  await checking.raised();
  await eventually(async () => (await fleet.json(["events", task])).some(({ data }) => data.answer));
  (await fleet.holderOf(task, "work", workers)).child.kill("SIGKILL");
  go.raise();
  const summary = await fleet.watched(task);
  expect([fleet.show(summary.branch, "draft"), fleet.calls()]).toEqual(["paid", ["work"]]);
});

test("a worker that was given up on lands nothing when it wakes", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  const workers = await fleet.workers(2);
  const last = fleet.flag("last");
  const task = await fleet.submit([...steps, shell("last", last.wait, { needs: ["next"] })]);
  await begun.raised();
  const sleeper = await fleet.holderOf(task, "work", workers);
  sleeper.child.kill("SIGSTOP");
  go.raise();
  await vi
    .waitUntil(() => fleet.calls().length === 2, { timeout: 90_000 })
    .finally(() => sleeper.child.kill("SIGCONT"));
  await eventually(() => sleeper.output.stderr.includes("work, attempt 1: ended"));
  last.raise();
  const summary = await fleet.watched(task);
  expect([fleet.show(summary.branch, "draft"), commitsOf(fleet, summary)]).toEqual(["2", 1]);
});

test("finished work waits while origin is away", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  const worker = await fleet.worker();
  const task = await fleet.submit(steps);
  await begun.raised();
  renameSync(fleet.origin, `${fleet.origin}.away`);
  go.raise();
  await eventually(() => worker.output.stderr.includes("origin cannot be reached"));
  renameSync(`${fleet.origin}.away`, fleet.origin);
  expect(outcomes(await fleet.watched(task))).toEqual({ work: "succeeded", next: "succeeded" });
  expect(fleet.calls()).toEqual(["work"]);
});

test("work that origin refuses fails its step once, and says where it is", async () => {
  const fleet = new Fleet(server);
  const hook =
    'while read old new ref; do git rev-list --objects $new 2>/dev/null | grep -q forbidden.bin && echo "no such files" && exit 1; done; exit 0';
  chmodSync(fleet.write("../origin.git/hooks/pre-receive", `#!/bin/sh\n${hook}\n`), 0o755);
  const worker = await fleet.worker();
  const steps = [
    shell("big", "echo x > forbidden.bin", { scope: ["forbidden.bin"], attempts: 3 }),
    shell("fine", "echo y > y", { scope: ["y"] }),
  ];
  const summary = await fleet.runThere(steps, { code: 1 });
  expect(stepOf(summary, "big")).toMatchObject({
    attempts: 1,
    error: expect.stringContaining("no such files"),
  });
  expect(
    fleet.git(
      "-C",
      worker.cwd,
      "show",
      `${/refs\/horde\/attempts\S+/.exec(stepOf(summary, "big").error)![0]}:forbidden.bin`,
    ),
  ).toBe("x");
  expect(fleet.show(summary.branch, "y")).toBe("y");
});

test("a task whose workflow is terminated while no client follows keeps what it had finished", async () => {
  const { fleet, steps, begun, go } = slowAgent();
  fleet.agent("before", `echo b >> b; ${reply()}`);
  fleet.template("flow", [
    { id: "before", instructions: "b", scope: ["b"] },
    { ...steps[0], needs: ["before"] },
  ]);
  const client = fleet.start(["run", "flow", ...fleet.flags]);
  await eventually(() => client.output.stderr.includes("on Temporal"));
  client.child.kill("SIGKILL");
  await fleet.worker();
  await begun.raised();
  const [{ id }] = await fleet.json(["list"]);
  await server.ask("workflow", "terminate", "--workflow-id", `horde-${id}-1`).catch(() => {});
  const looks = await Promise.all([1, 2, 3].map(() => fleet.watched(id, 4)));
  expect(looks[0].reason).toContain("is terminated");
  go.raise();
  expect(fleet.show((await fleet.json(["resume", id])).branch, "b")).toBe("b");
  expect(fleet.calls()).toEqual(["before", "work", "work"]);
});

test("the only worker goes on from a paid answer after it was given up on", async () => {
  const fleet = new Fleet(server);
  const go = fleet.flag("go");
  const worker = await fleet.worker({ args: ["--concurrency", "1", "--roles", "worker"] });
  // It serves the workflow meanwhile.
  await fleet.worker({ args: ["--roles", "reviewer"] });
  fleet.agent("work", `echo paid > draft; ${reply()}`);
  const task = await fleet.submit([
    {
      id: "work",
      instructions: "work",
      scope: ["draft"],
      checks: [["sh", "-c", go.wait.replace("1500", "9000")]],
    },
  ]);
  const happened = (fits) =>
    vi.waitUntil(async () => (await fleet.json(["events", task])).some(({ data }) => fits(data)), {
      timeout: 90_000,
      interval: 300,
    });
  await happened(({ answer }) => answer);
  worker.child.kill("SIGSTOP");
  await happened((data) => data.worker === "").finally(() => worker.child.kill("SIGCONT"));
  go.raise();
  const summary = await fleet.watched(task);
  expect([fleet.show(summary.branch, "draft"), fleet.calls()]).toEqual(["paid", ["work"]]);
});
