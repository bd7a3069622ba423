import { expect, test } from "vitest";
import { killAround, killedTask } from "./kills.js";

test("a seeded part of all kills loses nothing and repeats nothing", { timeout: 300_000 }, async () => {
  const { violations, covered, points } = await killAround({ kills: 16, seed: 7, lanes: 2 });
  expect(violations).toEqual([]);
  expect([covered > 0, points > 200]).toEqual([true, true]);
});

test.each([
  ["before write task.submitted", 1],
  ["after write integration.started", 1],
  ["before write integration.succeeded", 5],
  ["before git commit-tree", 1],
])("killed %s #%i, a task ends as it would have", async (kind, count) => {
  expect(await killedTask([{ kind, count }])).toMatchObject({ kills: 1, violations: [] });
});
