import { expect, test } from "vitest";
import { fallbacksAt, graphOf } from "../../src/plan/graph.js";
import { actionOf, Folder, USER_SETTINGS, withSteps } from "./folder.js";

const FORK = [
  { id: "first", output_types: { data: "object" } },
  { id: "left", needs: ["first"], instructions: "${first.result}" },
  { id: "right", needs: ["first"] },
];
const withFork = (steps, keys = {}) =>
  withSteps(steps, keys).template("fork", FORK, { outputs: { answer: "left.result", data: "first.data" } });
const X = { id: "x", template: "fork" };
const needsById = ({ steps }) => Object.fromEntries(steps.map(({ id, needs }) => [id, needs]));

test("first steps take the inclusion's needs, and needing it is needing its last steps", async () => {
  const folder = withFork([{ id: "before" }, { ...X, needs: ["before"] }, { id: "after", needs: ["x"] }]);
  expect(needsById(await folder.validate())).toEqual({
    before: [],
    "x.first": ["before"],
    "x.left": ["x.first"],
    "x.right": ["x.first"],
    after: ["x.left", "x.right"],
  });
});

test("a step may need an inner step, which is then listed once", async () => {
  const folder = withFork([
    X,
    { id: "z", needs: ["x", "x.left", "x.first"], instructions: "${x.first.result}" },
  ]);
  expect(needsById(await folder.validate()).z).toEqual(["x.left", "x.right", "x.first"]);
});

test("references stay inside their own use of a template", async () => {
  const plan = await withFork([{ id: "first" }, X, { ...X, id: "y" }]).plan();
  expect(["x.left", "y.left"].map((id) => actionOf(plan, id).instructions)).toEqual([
    "[x.first.result]",
    "[y.first.result]",
  ]);
});

test("references and outputs follow aliases through every level", async () => {
  const folder = withFork(
    [
      { id: "m", template: "middle" },
      { id: "z", needs: ["m"], instructions: "${m.out} ${m.data.key} ${m.x.right.result}" },
    ],
    { outputs: { alias: "m.out", last: "m.result" } },
  ).template("middle", [X], { outputs: { out: "x.answer", data: "x.data" } });
  expect(actionOf(await folder.plan(), "z").instructions).toBe(
    "[m.x.left.result] [m.x.first.data.key] [m.x.right.result]",
  );
  expect((await folder.validate()).outputs).toMatchObject({
    alias: "m.x.left.result",
    last: "m.x.right.result",
    "m.x.answer": "m.x.left.result",
  });
});

test("when and join may stand on an inclusion, and when.step may name one", async () => {
  const repair = { ...X, id: "y", needs: ["x"], when: { step: "x", status: "failed" }, join: "any" };
  const { steps } = await withFork([X, repair]).plan();
  expect(steps.slice(4, 6)).toMatchObject([
    { id: "y", needs: [{ step: "x", on: "failed" }], join: "any", do: { group: {} } },
    { id: "y.first", in: "y" },
  ]);
});

test("an output passed to an input with choices is checked when it is known", async () => {
  const plan = await withSteps([
    { id: "a" },
    { id: "x", needs: ["a"], template: "child", inputs: { size: "${a.result}" } },
  ])
    .template("child", [{ id: "c", instructions: "{{size}}" }], { inputs: { size: { choices: ["s", "l"] } } })
    .plan();
  expect(actionOf(plan, "x.c", () => "l").instructions).toBe("l");
  expect(() => actionOf(plan, "x.c", () => "xl")).toThrow("choices");
});

test("the objective reaches an included template only if it is passed on", async () => {
  const folder = withSteps([{ id: "x", template: "child" }]);
  folder.template("child", [{ id: "a", instructions: "{{task}}" }]);
  expect((await folder.validate()).diagnostics).toMatchObject([
    { code: "unknown-input", hint: expect.stringContaining('inputs = { task = "{{task}}" }') },
  ]);
});

test("an inclusion's skills join its agents' own, and its budget is their default", async () => {
  const plan = await withSteps([{ id: "x", template: "child", skills: ["outer"], step_budget_seconds: 9 }])
    .template("child", [
      { id: "own", skills: ["inner"], step_budget_seconds: 5 },
      { id: "plain", kind: "simulated" },
      { id: "exempt", kind: "command", command: ["x"], step_budget_exempt: true },
    ])
    .plan();
  expect(["x.own", "x.plain", "x.exempt"].map((id) => actionOf(plan, id))).toEqual([
    { skills: ["outer", "inner"], step_budget_seconds: 5 },
    { step_budget_seconds: 9 },
    { command: ["x"], step_budget_exempt: true },
  ]);
});

test("a template's fallbacks win over its includer's and the settings', for its own steps", async () => {
  const plan = await withSteps([{ id: "a" }, { id: "x", template: "child" }], {
    fallbacks: { worker: "codex" },
  })
    .template("child", [{ id: "b" }], { fallbacks: { worker: "claude" } })
    .plan();
  const settings = { worker: "native", planner: "native" };
  expect([0, 2].map((at) => fallbacksAt(graphOf(plan), at, settings))).toEqual([
    { worker: "codex", planner: "native" },
    { worker: "claude", planner: "native" },
  ]);
});

test("a circle of fallbacks is found across template and settings", async () => {
  const folder = withSteps([{ id: "a" }], { fallbacks: { worker: "codex" } });
  expect(await folder.write(USER_SETTINGS, '[fallbacks]\ncodex = "worker"').codes()).toEqual([
    "fallback-cycle",
  ]);
});

test("templates that include each other are named in order", async () => {
  const folder = new Folder();
  for (const [name, next] of Object.entries({ main: "b", b: "c", c: "b" }))
    folder.template(name, [{ id: "x", template: next }]);
  expect((await folder.validate()).diagnostics).toMatchObject([
    { code: "recursive-template", message: expect.stringMatching(/: b -> c -> b$/) },
  ]);
});
