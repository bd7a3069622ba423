import { existsSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, attemptsOf, begin, kill } from "../run/support.js";
import { Project, reply, shell } from "../support/project.js";

const worktreesOf = (project) => project.git("worktree", "list").split("\n").length - 1;

test("gc frees worktrees and old logs, and leaves work and audits whole", async () => {
  const project = new Project();
  project.git("worktree", "add", "-q", "../unmounted");
  rmSync(project.path("../unmounted"), { recursive: true });
  project.agent("good", `echo x > a; ${reply()}`);
  const summary = await project.run(
    [agent("good", { scope: ["a"] }), shell("bad", "echo said; echo unmerged > b; false", { scope: ["b"] })],
    { code: 1 },
  );
  const dry = await project.json(["gc", "--dry-run", "--older-than", "0s"]);
  expect([dry.worktrees.map(existsSync), dry.logs.tasks, worktreesOf(project)]).toEqual([
    [true, true],
    [summary.task],
    3,
  ]);
  expect(await project.json(["gc"])).toMatchObject({ worktrees: dry.worktrees, logs: { tasks: [] } });
  expect([
    dry.worktrees.map(existsSync),
    worktreesOf(project),
    (await project.horde("logs", "last", "bad")).stdout,
  ]).toEqual([[false, false], 1, "said\n"]);
  expect((await project.json(["gc", "--older-than", "0"])).logs).toEqual(dry.logs);
  expect((await project.json(["gc", "--older-than", "0"])).logs.tasks).toEqual([]);
  expect((await project.horde("logs", "last", "bad")).stdout).toContain("has removed this log");
  project.git("gc", "-q", "--prune=now");
  expect(project.show((await attemptsOf(project)).find(({ step }) => step === "bad").commit, "b")).toBe(
    "unmerged",
  );
  expect(await project.json(["audit", summary.integrated_head, "--prompt"])).toMatchObject({
    verified: true,
    prompt: { source: "sent" },
  });
  await project.json(["resume", "last"], 1);
});

test("gc leaves a running task, an interrupted attempt and a failed task's shared workspace alone", async () => {
  const project = new Project();
  const [began, go] = [project.flag("began"), project.flag("go")];
  const failed = await project.run(
    [
      shell("install", "mkdir node_modules; echo x > node_modules/dep"),
      shell("test", `${go.test} && cat node_modules/dep`, { needs: ["install"] }),
    ],
    { code: 1 },
  );
  project.agent("a", `test -e a || { echo half > a; echo said >&2; ${began.set}; sleep 60; }; ${reply()}`);
  const owner = begin(project, [agent("a", { scope: ["a"] })]);
  await began.raised();
  const reasons = async () =>
    (await project.json(["gc", "--older-than", "0"])).kept.map(({ reason }) => reason.split(";")[0]);
  expect(await reasons()).toEqual(["its task can be resumed", "its task is running"]);
  await kill(owner);
  expect(await reasons()).toEqual(Array(2).fill("its task can be resumed"));
  expect((await project.horde("logs", "last", "a")).stdout).toBe("said\n");
  go.raise();
  expect(project.show((await project.json(["resume", "last"])).branch, "a")).toBe("half");
  await project.json(["resume", failed.task]);
  expect([await reasons(), worktreesOf(project)]).toEqual([[], 0]);
});

test("gc copes with a repository or a data folder that is gone", async () => {
  const project = new Project();
  const steps = [shell("a", "true", { scope: ["a"] })];
  await project.run(steps);
  rmSync(project.dataDir, { recursive: true });
  await project.json(["gc"]);
  expect(worktreesOf(project)).toBe(0);
  await project.run(steps);
  rmSync(project.path(".git"), { recursive: true });
  expect((await project.json(["gc"])).worktrees.map(existsSync)).toEqual([false]);
  expect((await project.horde("gc", "--older-than", "soon")).code).toBe(2);
});

test("the pool shrinks back after a wide task", async () => {
  const project = new Project();
  const ids = Array.from({ length: 11 }, (_, at) => `s${at}`);
  await project.run(
    ids.map((id) => shell(id, "true", { scope: [id] })),
    { args: ["--concurrency", "11"] },
  );
  expect(worktreesOf(project)).toBe(11);
  await project.run([shell("a", "true", { scope: ["a"] })]);
  expect(worktreesOf(project)).toBe(8);
});

test("gc forgets the worktrees that a repository had before it was moved", async () => {
  const project = new Project();
  await project.run([shell("a", "true")]);
  renameSync(project.repo, `${project.repo}-moved`);
  project.repo += "-moved";
  await project.json(["gc"]);
  expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
});
