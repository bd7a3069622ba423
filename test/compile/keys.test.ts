import { describe, expect, test } from "vitest";
import { placeOf } from "../../src/operations/operation.js";
import { Project } from "../../src/operations/project.js";
import { canonicalJson } from "../../src/plan/hash.js";
import { parsePlan } from "../../src/plan/parse.js";
import { actionOf, Folder, withSteps } from "./folder.js";

const COMMAND = { kind: "command", command: ["make"] };

/** Each key that reaches a step's action under its own name, with a kind of step that takes it. */
const ACTION_KEYS = [
  ["role", "reviewer"],
  ["instructions", "do it"],
  ["acceptance", ["it is done"]],
  ["tools", ["read_file", "search"]],
  ["skills", ["style"]],
  ["artifacts", ["report.md"]],
  ["output_types", { count: "integer", step: "string" }],
  ["env", { MODE: "fast", parts: "2", map: "x" }],
  ["checks", [["npm", "test"]]],
  ["protect", ["tests", "**/*.test.ts"]],
  ["must_change", true],
  ["step_budget_seconds", 60],
  ["command", ["make", "", "a b"], COMMAND],
  ["workspace", "checkout", COMMAND],
  ["step_budget_exempt", true, COMMAND],
  ["environment", { runner: "compose", test: ["t", "${PORT}"], services: ["db"] }, { kind: "environment" }],
];

for (const [key, value, base] of ACTION_KEYS) {
  test(`${key} reaches the action, in a plan that can be read back`, async () => {
    const plan = await withSteps([{ id: "a", ...base, [key]: value }]).plan();
    expect(actionOf(parsePlan(canonicalJson(plan)), "a")[key]).toEqual(value);
  });
}

test.each([
  [{ attempts: 3 }, { attempts: 3 }],
  [{ timeout_seconds: 0.5 }, { timeout: 0.5 }],
  [{ backoff_seconds: 2 }, { backoff: 2 }],
  [{ locks: ["db"] }, { locks: ["db"] }],
  [{ scope: ["./a//b/", "a/b", "app/[id]", "./"] }, { scope: ["a/b", "app/[id]", "."] }],
  [{ needs: ["later", "later"] }, { needs: [{ step: "later" }] }],
  [
    { needs: ["later"], join: "any" },
    { needs: [{ step: "later" }], join: "any" },
  ],
  [
    { needs: ["later"], when: { step: "later", status: "failed" } },
    { needs: [{ step: "later", on: "failed" }] },
  ],
  [{ description: "for people" }, {}],
])("%j is planned as %j", async (keys, planned) => {
  const { steps } = await withSteps([{ id: "a", ...keys }, { id: "later" }]).plan();
  expect(steps[0]).toEqual({ id: "a", do: { kind: "agent", with: {} }, ...planned });
});

test("a step's id may hold any characters", async () => {
  const ids = ["__proto__", "constructor", "two words", "v1.2", "日本語"];
  const instructions = ids.map((id) => `\${${id}.result}`).join();
  const plan = await withSteps([...ids.map((id) => ({ id })), { id: "z", needs: ids, instructions }]).plan();
  expect(actionOf(plan, "z").instructions).toBe(ids.map((id) => `[${id}.result]`).join());
});

test('join = "any" may need both sides of a branch', async () => {
  const { steps } = await withSteps([
    { id: "test" },
    { id: "repair", needs: ["test"], when: { step: "test", status: "failed" } },
    { id: "ship", needs: ["test", "repair"], join: "any" },
  ]).validate();
  expect(steps.slice(1)).toMatchObject([
    { role: "worker", attempts: 1, scope: [], when: { step: "test", status: "failed" } },
    { needs: ["test", "repair"], join: "any" },
  ]);
});

test("a stored plan with a part that this version does not know is refused", async () => {
  const plan = await withSteps([{ id: "a" }]).plan();
  expect(() => parsePlan(canonicalJson({ ...plan, novelty: 1 }))).toThrow('"novelty"');
});

describe("inputs", () => {
  const inputs = { size: { default: "small", choices: ["small", "large"], description: "how much" } };
  const sized = () => withSteps([{ id: "a", instructions: "{{size}}" }], { inputs });
  const usingObjective = () => withSteps([{ id: "a", instructions: "{{task}}" }]);

  test("take their default, or the value given", async () => {
    expect((await sized().plan()).inputs).toEqual({ size: "small" });
    expect((await sized().plan("main", { inputs: { size: "large" } })).inputs).toEqual({ size: "large" });
  });

  test.each([
    [{ size: "lagre" }, "invalid-value", '"large"'],
    [{ sise: "large" }, "unknown-input", '"size"'],
  ])("%j is refused", async (given, code, hint) => {
    const { diagnostics } = await sized().validate("main", { inputs: given });
    expect(diagnostics).toMatchObject([{ code, hint: expect.stringContaining(hint) }]);
  });

  test("are not missed when every template is checked", async () => {
    const folder = withSteps([{ id: "a", instructions: "{{n}}" }], { inputs: ["n"] });
    expect(await folder.validateAll()).toMatchObject({ ok: true, diagnostics: [] });
  });

  test("validate assumes an objective, and a run needs one only if it is used", async () => {
    const forRun = (folder) => new Project(placeOf(folder.place)).check("main", {});
    expect((await usingObjective().plan()).inputs).toEqual({ task: "example task" });
    expect((await forRun(usingObjective())).diagnostics).toMatchObject([{ code: "missing-input" }]);
    expect((await forRun(withSteps([{ id: "a" }], { inputs: ["task"] }))).pinned.plan.inputs).toEqual({});
  });

  test.each([
    [{ objective: " \n" }, "is empty"],
    [{ objective: "a", inputs: { task: "b" } }, "more than once"],
    [{ objectiveFile: "no-such-objective.md" }, "does not exist"],
  ])("the objective %j is refused", async (values, message) => {
    await expect(new Folder().validate("simulated", values)).rejects.toThrow(message);
  });
});
