import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Folder, fileOf, withSteps } from "./folder.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** `level0` includes `level1`, and so on down to one step. */
function nested(levels, including, leaf = {}) {
  const folder = new Folder().template(`level${levels}`, [{ id: "leaf", ...leaf }]);
  for (let level = 0; level < levels; level++)
    folder.template(`level${level}`, including(`level${level + 1}`));
  return folder;
}

describe("too-large", () => {
  test("a file of more than 64 MB", async () => {
    const folder = withSteps([{ id: "a" }]);
    truncateSync(join(folder.repo, fileOf("main")), 64 * 2 ** 20 + 1);
    expect(await folder.codes()).toEqual(["too-large"]);
  });

  test("more than 64 levels", async () => {
    const folder = nested(65, (template) => [{ id: "x", template }]);
    expect(await folder.codes("level1")).toEqual([]);
    expect(await folder.codes("level0")).toEqual(["too-large"]);
  });

  test("more than 200,000 steps, found without expanding them", async () => {
    const folder = nested(40, (template) => ["x", "y"].map((id) => ({ id, template })));
    expect((await folder.validate("level0")).diagnostics).toMatchObject([
      { code: "too-large", message: expect.stringContaining("262144 steps") },
    ]);
  });

  test("an input that doubles at each level", async () => {
    const including = (template) => [{ id: "x", template, inputs: { task: "{{task}}{{task}}" } }];
    expect(await nested(50, including, { instructions: "{{task}}" }).codes("level0")).toEqual(["too-large"]);
  });

  test("a large prompt file that many steps use", async () => {
    const folder = withSteps(times(1000, (index) => ({ id: `s${index}`, instructions_file: "big.md" })));
    expect(await folder.write(".horde/templates/big.md", "x".repeat(2 ** 20)).codes()).toEqual(["too-large"]);
  });
});

// The sizes are such that quadratic time would run into the tests' timeout, and recursion out of stack.
describe("large templates", () => {
  const ids = times(20_000, (index) => `s${index}`);
  const independent = ids.map((id) => ({ id }));
  const chain = ids.map((id, index) => ({ id, needs: [ids.at(index - 1)] }));

  test("a long chain", async () => {
    expect((await withSteps(chain.with(0, { id: "s0" })).validate()).steps).toHaveLength(ids.length);
  });

  test("a long cycle", async () => {
    expect(await withSteps(chain).codes()).toEqual(["cycle"]);
  });

  test("a step that refers to every last step of a wide inclusion", async () => {
    const instructions = ids.map((id) => `\${x.${id}.result}`).join("\n");
    const folder = withSteps([
      { id: "x", template: "wide" },
      { id: "z", needs: ["x"], instructions },
    ]).template("wide", independent);
    expect((await folder.validate()).steps.at(-1).needs).toHaveLength(ids.length);
  });

  test("text that looks like a reference in every step", async () => {
    const folder = withSteps(ids.map((id) => ({ id, instructions: "$<qqqqq.result>" })));
    expect(await folder.codes()).toEqual([]);
  });

  test("a mistake in every step", async () => {
    const { diagnostics } = await withSteps(ids.map((id) => ({ id, needs: [`missing-${id}`] }))).validate();
    expect(new Set(diagnostics.map(({ line }) => line)).size).toBe(ids.length);
  });
});
