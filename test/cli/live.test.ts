import { createColors } from "picocolors";
import { expect, test } from "vitest";
import { widthOf } from "../../src/cli/terminal.js";
import { frameOf } from "../../src/cli/views/live.js";

const TOTALS = {
  elapsed_seconds: 65,
  reported_input_tokens: 1000,
  reported_output_tokens: 200,
  reported_api_cost_usd: null,
  known_api_cost_usd: 0.25,
};

const step = (name, state, keys = {}) => ({ name, state, attempt: 1, attempts: 1, elapsed_ms: 0, ...keys });
const frame = (steps, size = {}) =>
  frameOf({ ...TOTALS, steps }, { rows: 24, columns: 80, ...size }, 0, createColors(false));

test("shows what runs, what waits and why, time and cost", () => {
  const steps = [
    step("plan", "succeeded", { role: "planner", elapsed_ms: 2500 }),
    step("build", "running", { role: "worker", attempt: 2, attempts: 3, elapsed_ms: 62_000 }),
    step("test", "pending", { why: "needs build" }),
  ];
  expect(frame(steps)).toEqual([
    " ✓ plan   2.5s   planner",
    " ⠋ build  1m02s  worker, attempt 2 of 3",
    " ○ test          needs build",
    "1 of 3 ended, 1 running, 1 waiting; 1m05s, 1,200 tokens, $0.25+",
  ]);
});

test("in a short window, running and failed steps stay and all are counted", () => {
  const done = Array.from({ length: 50 }, (_, index) => step(`done${index}`, "succeeded"));
  const lines = frame([...done, step("broke", "failed"), step("busy", "running")], { rows: 5 });
  expect(lines).toEqual([" ✗ broke", " ⠋ busy", expect.stringMatching(/^51 of 52 ended/)]);
});

test.each([30, 40, 80])("no line wraps in %i columns", (columns) => {
  const long = step("長い名前".repeat(20), "running", { role: "r".repeat(200), elapsed_ms: 3_599_000 });
  expect(Math.max(...frame([long], { columns }).map(widthOf))).toBeLessThanOrEqual(columns);
});

test("a step's name cannot steer the terminal", () => {
  expect(frame([step("a\x1b[2J\nb", "pending")])[0]).toBe(" ○ a b");
});
