import { expect, onTestFinished, test } from "vitest";
import { Project, shell } from "../support/project.js";
import { armedOwner } from "./kills.js";
import { RESUME, RUN, Site } from "./site.js";
import { usersSide, violationsAfter } from "./violations.js";

test("of two resumers at once, one finishes the landing that was cut short", async () => {
  const site = await new Site().create();
  onTestFinished(() => site.remove());
  const before = await usersSide(site);
  const first = await armedOwner(site, RUN, { kind: "after write integration.started", count: 1 });
  expect(first.wasKilled).toBe(true);
  const both = await Promise.all([site.horde(RESUME), site.horde(RESUME)]);
  const [winner, loser] = both.sort((a, b) => a.code! - b.code!);
  // The second may come late enough to find the task done.
  if (loser.code !== 0) expect(loser.stderr).toContain("running in another process");
  expect(await violationsAfter(site, winner, before)).toEqual([]);
});

test("many tasks in one repository are not disturbed by gc, and leave it nothing to miss", async () => {
  const project = new Project();
  const files = ["a", "b", "c"];
  project.template("flow", [
    shell("install", "mkdir node_modules; echo {{task}} > node_modules/own"),
    ...files.map((id) => shell(id, `echo {{task}} >> ${id}`, { scope: [id] })),
    shell("join", "cat node_modules/own a b c > README.md", { needs: ["install", ...files] }),
  ]);
  let areRunning = true;
  const collecting = (async () => {
    while (areRunning) await project.json(["gc", "--older-than", "0"]);
  })();
  // In turns, so that worktrees come free while others are being taken.
  const lane = async (name) => {
    for (const task of [`${name}1`, `${name}2`]) {
      const { branch } = await project.json(["run", "flow", "--objective", task]);
      expect(project.show(branch, "README.md").split("\n")).toEqual(Array(4).fill(task));
    }
  };
  const running = Promise.all(["p", "q", "r", "s", "t"].map(lane)).finally(() => (areRunning = false));
  await Promise.all([running, collecting]);
  await project.json(["gc"]);
  expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
  project.git("fsck", "--no-dangling");
});
