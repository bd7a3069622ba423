import { expect, test } from "vitest";
import { graphOf } from "../../src/plan/graph";
import { advance } from "../../src/scheduler/advance.js";
import { scheduleOf } from "../../src/scheduler/schedule.js";
import { initialState } from "../../src/scheduler/state";

function oneAgent({ budget, fallbacks = {}, attempts = 1 }) {
  const graph = graphOf({
    format: 1,
    pins: {},
    inputs: {},
    outputs: {},
    budget,
    steps: [{ id: "a", attempts, do: { kind: "agent", with: {} } }],
  });
  const state = initialState(graph);
  const schedule = scheduleOf(graph, state, fallbacks);
  const tick = (now, facts = []) => advance(schedule, facts, { now, slots: 1, sharedIsBehind: false });
  const end = (now, report) =>
    tick(now, [{ kind: "step.finished", step: "a", attempt: state.steps[0].attempts.length, ...report }]);
  tick(0);
  return { state, tick, end, roles: () => state.steps[0].attempts.map(({ role }) => role) };
}

const LIMITED = { state: "interrupted", paused: "rate_limit" };

test("a wait honours Retry-After, and otherwise doubles", () => {
  const { end, tick } = oneAgent({});
  expect(end(1000, LIMITED).wakeAt).toBe(6000);
  expect([tick(5999).starts, tick(6000).starts]).toEqual([[], [0]]);
  expect(end(6000, LIMITED).wakeAt).toBe(16_000);
  tick(16_000);
  expect(end(16_000, { ...LIMITED, retry_after_ms: 90_000 }).wakeAt).toBe(106_000);
});

test("rate limits and failures both move along the fallbacks, and only failures use attempts", () => {
  const { state, end, tick, roles } = oneAgent({
    fallbacks: { worker: "second", second: "third" },
    attempts: 2,
  });
  end(1, LIMITED);
  end(2, { state: "failed" });
  tick(end(3, LIMITED).wakeAt);
  end(10_000, { state: "failed" });
  expect([roles(), state.status]).toEqual([["worker", "second", "third", "third"], "failed"]);
});

test("waiting costs no seconds of the budget", () => {
  const { state, end, tick } = oneAgent({ budget: { seconds: 10 } });
  end(4000, { ...LIMITED, retry_after_ms: 3_600_000 });
  expect([tick(3_604_000).starts, state.spent.seconds]).toEqual([[0], 4]);
});

test("an attempt's usage counts once, however often it is reported", () => {
  const { state, end, tick } = oneAgent({ budget: { usd: 0.3 }, attempts: 5 });
  for (const attempt of [1, 2, 3]) {
    tick(
      attempt,
      [0.05, 0.1].map((cost_usd) => ({ kind: "step.checkpoint", step: "a", attempt, usage: { cost_usd } })),
    );
    expect(state.status).toBe("running");
    end(attempt, { state: "failed", usage: { cost_usd: 0.1 } });
  }
  expect([state.status, state.reason]).toEqual(["waiting", "its usd budget is used up (0.3 of 0.3)"]);
});
