// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { holds } from "../../src/plan/condition.js";
import { reach } from "../../src/plan/expr.js";
import type { Json } from "../../src/plan/plan.js";
import { withSteps } from "../compile/folder.js";
import { outcomes, Project, shell, simulated } from "../support/project.js";

const OUTPUTS = { verdict: "reject", count: 3, tags: ["a", "b"], ok: false, result: "10" };
const output_types = { verdict: "string", count: "integer", tags: "array", ok: "boolean", absent: "string" };
const guarded = (condition, keys = {}) =>
  withSteps([{ id: "r", output_types }, simulated("x", { needs: ["r"], if: condition, ...keys })], {
    inputs: { mode: { default: "' or true or '" } },
  });

test.each([
  ["steps.r.verdict == 'reject'", true],
  ['steps.r.verdict != "reject"', false],
  ["steps.r.count >= 3 and steps.r.count < 4", true],
  ["steps.r.result > 9", true],
  ["steps.r.verdict > 9", false],
  ["'a' in steps.r.tags and 'c' not in steps.r.tags", true],
  ["steps.r.verdict in ['accept', 'reject']", true],
  ["true or false and false", true],
  ["(true or false) and false", false],
  ["not steps.r.ok", true],
  ["steps.r.absent == 'x' or steps.r.absent != 'x'", false],
  ["inputs.mode == 'fast'", false],
])("%s is %s", async (condition, expected) => {
  const { steps } = await guarded(condition).plan();
  expect(holds(steps[1].if, ({ path }) => reach(OUTPUTS, path))).toBe(expected);
});

test.each([
  ["steps.r.verdikt == 'x'", "bad-reference", "verdict"],
  ["steps.r.verdict == reject", "bad-reference", "needs quotes"],
  ["inputs.mod == 'x'", "unknown-input", "mode"],
  ["steps.r.verdict = 'x'", "invalid-value", "=="],
  ["steps.r.ok && true", "invalid-value", "write and"],
  ["${r.ok}", "invalid-value", "steps.ID.FIELD"],
  [`${"(".repeat(70)}true${")".repeat(70)}`, "too-large", "simplify"],
])("%s is %s", async (condition, code, hint) => {
  const errors = (await guarded(condition).validate()).diagnostics.filter(
    (each) => each.severity === "error",
  );
  expect(errors).toMatchObject([{ code, hint: expect.stringContaining(hint) }]);
});

test("a condition reads only direct needs", async () => {
  expect(await guarded("steps.r.ok", { needs: [] }).codes()).toContain("bad-reference");
});

test("a false condition skips a step or a whole inclusion, and a join goes on", async () => {
  const project = new Project();
  project.template("child", [simulated("inner")]);
  const summary = await project.run([
    shell("probe", "echo no"),
    { id: "yes", template: "child", needs: ["probe"], if: "steps.probe.result == 'yes'" },
    simulated("no", { needs: ["probe"], if: "steps.probe.result == 'no'" }),
    simulated("after", { needs: ["yes"] }),
    simulated("joined", { needs: ["yes", "no"], join: "any" }),
  ]);
  expect(outcomes(summary)).toEqual({
    probe: "succeeded",
    "yes.inner": "not_needed",
    no: "succeeded",
    after: "not_needed",
    joined: "succeeded",
  });
});

test("a repair whose condition is false handles nothing", async () => {
  const repair = simulated("repair", { needs: ["a"], when: { step: "a", status: "failed" }, if: "false" });
  expect((await new Project().run([shell("a", "false"), repair], { code: 1 })).status).toBe("failed");
});

test("an empty object does not hold", () => {
  const values: Json[] = [{}, [], { a: 0 }, [0]];
  expect(values.map((value) => holds({ step: "r", path: ["x"] }, () => value))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
