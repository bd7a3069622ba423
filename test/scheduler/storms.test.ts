import { expect, test } from "vitest";
import { StormyRun, simulatePlans } from "./stormy-run.js";

test("random plans keep the scheduler's promises through failures, crashes, cancels and revisions", () => {
  expect(simulatePlans(1, 4000)).toEqual([]);
});

test("the random plans reach what they are meant to try", () => {
  const kinds = Array.from({ length: 500 }, (_, seed) => {
    const storm = new StormyRun(seed);
    storm.play();
    return storm.run.events.map(({ kind }) => kind);
  });
  expect([...new Set(kinds.flat())]).toEqual(
    expect.arrayContaining([
      ...["group.listed", "group.copied", "step.retry", "step.set", "step.undoing", "step.kept"],
      ...["task.exiting", "task.cancelled", "task.rolling_back", "task.interrupted", "workflow.revised"],
    ]),
  );
});
