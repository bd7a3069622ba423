import fc from "fast-check";
import { expect, test } from "vitest";
import { clash, modelOf } from "./model.js";
import { action, group, Simulation } from "./simulation.js";

const RUNS = { seed: 20, numRuns: 1500 };
const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const sketches = (depth) =>
  fc.array(
    fc.record({
      needs: fc.array(fc.nat(), { maxLength: 3 }),
      on: sometimes(fc.constantFrom("failed", "failed", "skipped", "succeeded")),
      join: sometimes(fc.constant("any")),
      attempts: fc.integer({ min: 1, max: 3 }),
      backoff: fc.constantFrom(0, 0, 5),
      scope: sometimes(fc.subarray([".", "a", "a/b", "ab", "c"], { minLength: 1, maxLength: 2 })),
      locks: sometimes(fc.subarray(["db", "port"], { minLength: 1 })),
      failures: fc.constantFrom(0, 0, 0, 1, 2, 3, 3),
      children:
        depth === 0
          ? fc.constant(undefined)
          : fc.oneof(fc.constant(undefined), sometimes(sketches(depth - 1))),
    }),
    { minLength: 1, maxLength: 3 + 2 * depth },
  );

/** A step needs earlier steps of its own template. It fails its first `failures` attempts of each set. */
function stepsOf(list, holder) {
  const idOf = (index) => `${holder ? `${holder}.` : "s"}${index}`;
  return list.flatMap(({ needs: picks, on, join, children, ...keys }, index) => {
    const needs = index === 0 ? [] : [...new Set(picks.map((pick) => idOf(pick % index)))];
    if (on && needs.length > 0) needs[0] += `:${on}`;
    const [id, placed] = [idOf(index), { in: holder, join }];
    return children
      ? [group(id, needs, placed), ...stepsOf(children, id)]
      : [action(id, needs, { ...placed, ...keys })];
  });
}

const scenario = fc.record({
  steps: sketches(2).map((list) => stepsOf(list)),
  slots: fc.integer({ min: 1, max: 4 }),
  moves: fc.array(
    fc.oneof(
      { weight: 6, arbitrary: fc.array(fc.nat(), { minLength: 1, maxLength: 2 }) },
      fc.constantFrom("wake", "interrupted", "cancelled"),
    ),
    { maxLength: 40, size: "max" },
  ),
});

function expectSoundMoment(run, steps) {
  const running = steps.filter(({ id }) => run.running.includes(id));
  const clashing = running.filter((a) => running.some((b) => a !== b && clash(a, b)));
  const isOpen = (id) => ["pending", "running"].includes(run.step(id).status);
  const mayStart = (step) =>
    !step.needs.some((need) => isOpen(need.step)) && (!step.in || run.step(step.in).status === "running");
  const neglected = steps.filter(
    (step) =>
      run.step(step.id).status === "pending" &&
      mayStart(step) &&
      !(run.step(step.id).notBefore > run.now) &&
      running.length < run.slots &&
      !running.some((other) => clash(step, other)),
  );
  const early = running.filter((step) => !mayStart(step) || run.step(step.id).notBefore > run.now);
  expect({ clashing, neglected, early, fits: running.length <= run.slots }).toEqual({
    clashing: [],
    neglected: [],
    early: [],
    fits: true,
  });
}

/** Makes the scenario's moves, then lets the task end. */
function play(run, { steps, moves }, fails) {
  const queue = [...moves];
  for (let turn = 0; run.state.status === "running"; turn++) {
    if (turn > 5000) throw new Error("the task does not end");
    expectSoundMoment(run, steps);
    const move = queue.shift() ?? [0];
    const { running } = run;
    if (move === "interrupted" || move === "cancelled") {
      run.stop(move);
      run.resume();
    } else if (move === "wake" || running.length === 0) run.wake();
    else {
      const ids = [...new Set(move.map((pick) => running[pick % running.length]))];
      run.decide(ids.map((id) => run.ending(id, fails(id) ? "failed" : "succeeded")));
    }
  }
  expect(run.replayed()).toEqual(run.state);
  const ranAgain = run.state.steps.filter(({ attempts }) =>
    attempts.slice(0, -1).some(({ state }) => state === "succeeded"),
  );
  expect(ranAgain).toEqual([]);
}

function played(given) {
  const run = new Simulation(given.steps, given);
  play(run, given, (id) => run.step(id).failures < given.steps.find((step) => step.id === id).failures);
  return run;
}

test("whatever the order and the interruptions, a task ends as the table says", () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const run = played(given);
      const failing = given.steps.filter((step) => step.failures >= step.attempts).map(({ id }) => id);
      expect({ outcomes: run.outcomes, status: run.state.status }).toEqual(modelOf(given.steps, failing));
    }),
    RUNS,
  );
});

test("a step that can succeed within its attempts fails no more often for being stopped", () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const run = played(given);
      const overpaid = given.steps.filter(
        ({ id, failures, attempts }) =>
          failures < attempts &&
          run.step(id).attempts.filter(({ state }) => state === "failed").length > failures,
      );
      expect(overpaid).toEqual([]);
    }),
    RUNS,
  );
});

test("once the cause of its failures is gone, one resume makes a task succeed", () => {
  fc.assert(
    fc.property(scenario, (given) => {
      const run = played(given);
      if (run.state.status === "failed") run.resume();
      play(run, given, () => false);
      expect(run.state.status).toBe("succeeded");
    }),
    RUNS,
  );
});
