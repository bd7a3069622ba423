import { expect, test } from "vitest";
import { outcomes, Project, reply, shell, stepOf } from "../support/project.js";
import { agent, aroundLanding, attemptsOf, begin, check, isAlive, kill, landed } from "./support.js";

/** A task whose second step has done half of its work, and hangs unless it is run again. */
async function halfway() {
  const project = new Project();
  const [half, never] = [project.flag("half"), project.flag("never")];
  project.agent("first", `echo x > first; ${reply()}`);
  project.agent(
    "second",
    `if ${half.test}; then echo rest >> second; ${reply()}; exit; fi
     echo half > second; echo $$ > '${project.root}/pid'; ${half.set}; ${never.wait}`,
  );
  const owner = begin(project, [
    agent("first", { scope: ["first"] }),
    agent("second", { scope: ["second"], needs: ["first"] }),
    shell("third", "true", { needs: ["second"] }),
  ]);
  await half.raised();
  return { project, owner, pid: project.read("../pid").trim() };
}

async function expectResumeToFinish(project) {
  const summary = await project.json(["resume", "last"]);
  expect(project.calls()).toEqual(["first", "second", "second"]);
  expect(landed(project, summary)).toEqual(["first", "second"]);
  expect(project.show(summary.branch, "second")).toBe("half\nrest");
  expect(stepOf(summary, "second").attempts).toBe(1);
}

test("Ctrl-C stops the agent and exits 130, and a resume goes on from its work", async () => {
  const { project, owner, pid } = await halfway();
  owner.child.kill("SIGINT");
  const { code, stdout } = await owner.ended;
  expect([code, JSON.parse(stdout).status, isAlive(pid)]).toEqual([130, "interrupted", false]);
  await expectResumeToFinish(project);
});

test("after a kill, a resume stops what was left running and uses the pinned plan", async () => {
  const { project, owner, pid } = await halfway();
  await kill(owner);
  project.write(".horde/templates/flow.toml", "no longer a template");
  expect((await project.json(["summary", "last"])).status).toBe("interrupted");
  expect(isAlive(pid)).toBe(true);
  await expectResumeToFinish(project);
  expect(isAlive(pid)).toBe(false);
});

test.each(["alive", "dead"])("cancel stops a task whose owner is %s, and keeps its work", async (state) => {
  const { project, owner, pid } = await halfway();
  if (state === "dead") await kill(owner);
  expect(await project.json(["cancel", "last"])).toMatchObject({ cancelled: true });
  expect(isAlive(pid)).toBe(false);
  expect(outcomes(await project.json(["summary", "last"]))).toEqual({
    first: "succeeded",
    second: "cancelled",
    third: "cancelled",
  });
  await expectResumeToFinish(project);
});

test("a task has one owner, however many resumes start at once", async () => {
  const { project, owner } = await halfway();
  const refused = await project.horde("resume", "last");
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("running in another process")]);
  await kill(owner);
  await Promise.all([1, 2, 3].map(() => project.horde("resume", "last")));
  await expectResumeToFinish(project);
});

test.each(["SIGKILL", "SIGINT"])(
  "after %s during its checks, the agent is not asked again",
  async (signal) => {
    const project = new Project();
    const [checking, never] = [project.flag("checking"), project.flag("never")];
    project.agent("work", `echo paid > a; ${reply({ result: "paid for" })}`);
    const checks = check(
      `${checking.test} && exit; echo spoilt | tee a > litter; ${checking.set}; ${never.wait}`,
    );
    const owner = begin(project, [agent("work", { scope: ["."], checks })]);
    await checking.raised();
    owner.child.kill(signal);
    await owner.ended;
    const [{ id }] = await project.json(["list"]);
    await project.run([shell("other", "echo x > b", { scope: ["b"] })]);
    const summary = await project.json(["resume", id]);
    expect(project.calls()).toEqual(["work"]);
    expect(stepOf(summary, "work").result).toBe("paid for");
    expect(project.tree(summary.branch)).toEqual([".gitignore", "README.md", "a"]);
    expect(project.show(summary.branch, "a")).toBe("paid");
  },
);

test.each([
  ["before", "scoped", "resume"],
  ["after", "scoped", "resume"],
  ["before", "shared", "resume"],
  ["after", "shared", "resume"],
  ["after", "scoped", "cancel"],
])("killed just %s a %s step moves the branch, %s lands it once", async (moment, place, next) => {
  const project = new Project();
  const [there, never] = [project.flag("there"), project.flag("never")];
  const env = aroundLanding(project, `${moment === "after" ? "move;" : ""} ${there.set}; ${never.wait}`);
  const script = `echo once | tee -a README.md >> '${project.root}/runs'`;
  const owner = begin(project, [shell("work", script, place === "scoped" ? { scope: ["."] } : {})], { env });
  await there.raised();
  await kill(owner);
  await project.json([next, "last"]);
  const summary = await project.json(["summary", "last"]);
  expect(project.lines("../runs")).toEqual(["once"]);
  expect(landed(project, summary)).toEqual(["work"]);
  expect(await attemptsOf(project)).toMatchObject([{ state: "succeeded", commit: summary.integrated_head }]);
});

test("a resume gives a failure fresh attempts, and on a succeeded task runs nothing", async () => {
  const project = new Project();
  project.agent("flaky", `test $HORDE_ATTEMPT = 4 && ${reply()}`);
  const steps = [
    agent("good"),
    agent("flaky", { attempts: 2, needs: ["good"] }),
    agent("after", { needs: ["flaky"] }),
  ];
  await project.run(steps, { code: 1 });
  const summary = await project.json(["resume", "last"]);
  expect(await project.json(["resume", "last"])).toEqual(summary);
  expect(await project.json(["cancel", "last"])).toMatchObject({ cancelled: false, status: "succeeded" });
  expect(project.calls()).toEqual(["good", "flaky", "flaky", "flaky", "flaky", "after"]);
});

test("a submitted task outlives its caller", async () => {
  const project = new Project();
  const go = project.flag("go");
  project.template("flow", [shell("work", `${go.wait}; echo x > a`, { scope: ["a"] })]);
  const { id } = await project.json(["submit", "the goal", "--template", "flow"]);
  expect((await project.json(["summary", id])).status).toBe("running");
  go.raise();
  expect((await project.horde("watch", id)).code).toBe(0);
  expect(project.show(`horde/${id}`, "a")).toBe("x");
});
