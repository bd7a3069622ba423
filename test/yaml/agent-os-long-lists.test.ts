import { expect, test } from "vitest";
import { runGraphOf } from "../../src/plan/copies.js";
import { literalOf, variable } from "../../src/plan/expr.js";
import { loadTemplates } from "../../src/plan/render.js";
import { advance } from "../../src/scheduler/advance.js";
import { applyEvent } from "../../src/scheduler/apply.js";
import { lookUp } from "../../src/scheduler/outputs.js";
import { scheduleOf } from "../../src/scheduler/schedule.js";
import { initialState } from "../../src/scheduler/state.js";

const listOf = (length, first = 0) => Array.from({ length }, (_, at) => ({ n: first + at }));

test("a long list is copied for the first template that reads it, and for no other", async () => {
  const { render } = await loadTemplates(() => undefined);
  let copies = 0;
  const list = listOf(500);
  Object.defineProperty(list[0], "n", { enumerable: true, get: () => copies++ });
  const source =
    "\n{% macro m() %}{{ input.rows[1] | length }}{% endmacro %}{{ m() }} {{ input['a\"b'] }} {{ input.rows[0] }}";
  for (const n of [1, 2, 3])
    expect(render(source, { input: { 'a"b': n, rows: ["{{ x }}", list] } })).toBe(`\n500 ${n} {{ x }}`);
  expect(copies).toBe(1);
});

test("long lists do not stand in for one another", async () => {
  const { render } = await loadTemplates(() => undefined);
  const b = listOf(100, -1);
  for (let n = 0; n < 80; n++)
    expect(render("{{ a[0].n }} {{ b[0].n }}", { a: listOf(100, n), b })).toBe(`${n} -1`);
});

test("the input is not built anew for each step that reads it", () => {
  const graph = runGraphOf({ steps: [], variables: { input: literalOf({ rows: listOf(3) }) } } as never);
  const state = initialState(graph);
  const read = () => lookUp(graph, state, variable("input", "rows"), () => ({}));
  expect(read()).toEqual(listOf(3));
  expect(read()).toBe(read());
});

test("undoing a cancelled task does not go through all its steps for each undo", () => {
  const call = { kind: "tool", with: { tool: "t", undo: { map: { tool: "u" } } } };
  const steps = listOf(500).map(({ n }) => ({ id: `s${n}`, do: call }));
  const graph = runGraphOf({ steps: [...steps, { id: "held", do: call }], onFailure: "stop" } as never);
  const state = initialState(graph);
  const conditions = { now: 0, slots: 1000, sharedIsBehind: false };
  const success = (step) => ({ kind: "step.finished", step, attempt: 1, state: "succeeded" }) as const;
  const running = scheduleOf(graph, state, {});
  advance(running, [], conditions);
  advance(
    running,
    [
      ...steps.map(({ id }) => success(id)),
      { ...success("held"), state: "cancelled" },
      { kind: "task.cancelled" },
    ],
    conditions,
  );
  applyEvent(graph, state, { kind: "task.rolling_back", at: 0 });
  let reads = 0;
  state.steps = new Proxy(state.steps, {
    get(target, key) {
      reads++;
      return target[key];
    },
  });
  const schedule = scheduleOf(graph, state, {});
  const undone: string[] = [];
  while (state.status === "running")
    for (const at of advance(schedule, undone.slice(-1).map(success), conditions).starts)
      undone.push(graph.steps[at]!.id);
  expect(undone).toEqual(steps.map(({ id }) => `${id}[undo]`).reverse());
  expect(reads).toBeLessThan(500 * 100);
});
