import { expect, test } from "vitest";
import { runGraphOf } from "../../src/plan/copies.js";
import { literalOf, variable } from "../../src/plan/expr.js";
import { loadTemplates } from "../../src/plan/render.js";
import { lookUp } from "../../src/scheduler/outputs.js";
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
