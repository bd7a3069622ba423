import { expect, test } from "vitest";
import { eventually, Project, shell, simulated } from "../support/project.js";

const linesOf = (stdout) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A task whose one step has printed "before", and prints "after" once `go` is raised. */
async function heldTask() {
  const project = new Project();
  const [started, go] = [project.flag("started"), project.flag("go")];
  project.template("flow", [shell("hold", `echo before; ${started.set}; ${go.wait}; echo after`)]);
  const owner = project.start(["run", "flow"]);
  await started.raised();
  return { project, go, owner };
}

test("events are numbered in order, and --after continues from one", async () => {
  const project = new Project();
  await project.run([simulated("a")]);
  const events = await project.json(["events", "last"]);
  expect(events.map(({ seq, kind }) => `${seq} ${kind}`)).toEqual([
    "1 task.submitted",
    "2 step.started",
    "3 step.finished",
    "4 task.finished",
  ]);
  expect(events[2].data).toMatchObject({ step: "a", attempt: 1, state: "succeeded" });
  expect(await project.json(["events", "last", "--after", "2"])).toEqual(events.slice(2));
});

test("events come 1,000 at a time, with the command for the next page", async () => {
  const project = new Project();
  await project.run(Array.from({ length: 500 }, (_, index) => simulated(`s${index}`)));
  const { stdout, stderr } = await project.horde("events", "last");
  expect(JSON.parse(stdout)).toHaveLength(1000);
  expect(stderr).toContain("--after 1000");
});

test("watch streams each event once, ends with the summary and exits 0", async () => {
  const { project, go } = await heldTask();
  const watch = project.start(["watch", "last"]);
  await eventually(() => watch.output.stdout.includes("step.started"));
  go.raise();
  const { code, stdout } = await watch.ended;
  expect(code).toBe(0);
  expect(linesOf(stdout)).toMatchObject([
    ...(await project.json(["events", "last"])),
    { kind: "task.summary", data: { status: "succeeded" } },
  ]);
});

test("watch and events --follow exit 1 for a failed task", async () => {
  const project = new Project();
  await project.run([shell("bad", "exit 1")], { code: 1 });
  expect((await project.horde("watch", "last")).code).toBe(1);
  expect((await project.horde("events", "last", "--follow")).code).toBe(1);
});

test("watch exits 3 when its time runs out, and 2 once the task is cancelled", async () => {
  const { project, owner } = await heldTask();
  const { code, stdout } = await project.horde("watch", "last", "--timeout-secs", "0");
  expect(code).toBe(3);
  expect(linesOf(stdout).at(-2)).toMatchObject({ kind: "watch.error", data: { status: "running" } });
  expect(await project.json(["cancel", "last"])).toMatchObject({ cancelled: true });
  expect((await owner.ended).code).toBe(1);
  expect((await project.horde("watch", "last")).code).toBe(2);
});

test("Ctrl-C exits 130, and watch then exits 4 and names resume", async () => {
  const { project, owner } = await heldTask();
  owner.child.kill("SIGINT");
  expect((await owner.ended).code).toBe(130);
  const { code, stdout } = await project.horde("watch", "last");
  expect(code).toBe(4);
  expect(stdout).toContain("horde resume");
});

test("logs -f prints as the step writes, and ends with it", async () => {
  const { project, go } = await heldTask();
  const logs = project.start(["logs", "last", "hold", "-f"]);
  await eventually(() => logs.output.stdout === "before\n");
  go.raise();
  expect(await logs.ended).toMatchObject({ code: 0, stdout: "before\nafter\n" });
});
