import { expect, test } from "vitest";
import { begin, kill, landed } from "../run/support.js";
import { Project, shell } from "../support/project.js";
import { killAround, killedTask } from "./kills.js";

test("a seeded part of all kills loses nothing and repeats nothing", { timeout: 300_000 }, async () => {
  const { violations, covered, points } = await killAround({ kills: 14, seed: 7, lanes: 2 });
  expect(violations).toEqual([]);
  expect([covered > 0, points > 200]).toEqual([true, true]);
});

test.each([
  ["before write task.submitted", 1, 1],
  ["after write step.checkpoint", 2, 3],
  ["after write integration.started", 1, 5],
  ["before write integration.succeeded", 1, 3],
  ["before write step.finished", 1, 3],
  ["before git commit-tree", 1, 2],
])("killed %s #%i, in %i owners in a row, a task ends as it would have", async (kind, count, kills) => {
  expect(await killedTask(Array(kills).fill({ kind, count }))).toMatchObject({ kills, violations: [] });
});

test("what a setup had done in the shared workspace when it was cut short is no step's work", async () => {
  const project = new Project();
  const [there, never] = [project.flag("there"), project.flag("never")];
  const setup = `echo edit >> README.md; : > stamp; ${there.test} || { ${there.set}; ${never.wait}; }`;
  project.settings({ workspace: { setup: ["sh", "-c", setup] } });
  const owner = begin(project, [shell("work", "git add --all")]);
  await there.raised();
  await kill(owner);
  expect(landed(project, await project.json(["resume", "last"]))).toEqual([]);
});
