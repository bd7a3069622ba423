import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCaseKeys } from "../../src/formats/toml/test-case.js";
import { Project } from "../support/project.js";

const textOf = (file) => readFileSync(join(import.meta.dirname, "../..", file), "utf8");
const blocksOf = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, block]) => block);

/** Writes each TOML or YAML block to the file that its first line names, and types the console block's commands. */
async function replay(text) {
  const project = new Project();
  for (const block of blocksOf(text, "(?:toml|yaml)")) project.write(/^# (.*)/.exec(block)![1], block);
  const [shown] = blocksOf(text, "console");
  let printed = "";
  for (const [line, command] of shown.matchAll(/^\$ (.*)\n/gm)) {
    const [program, ...args] = command.split(" ");
    printed += line;
    if (program === "horde") {
      const { stdout, stderr } = await project.horde(...args, "--format", "text");
      printed += stderr + stdout;
    } else execFileSync("sh", ["-c", command], { cwd: project.repo });
  }
  return { project, shown, printed };
}

const sections = textOf("docs/diagnostics.md")
  .split(/^## /m)
  .slice(1)
  .map((section) => [/^`(.*)`/.exec(section)![1], section]);

test("every diagnostic code has an example", () => {
  const [, union] = /type Code =(.*?);/s.exec(textOf("src/compiler/diagnostic.ts"))!;
  const codes = [...union.matchAll(/"(.*?)"/g)].map(([, code]) => code);
  expect(sections.map(([code]) => code).sort()).toEqual(codes.sort());
});

test.each(sections)("the example of %s prints what the page shows", async (code, section) => {
  const { shown, printed } = await replay(section);
  expect(printed).toBe(shown);
  expect(new Set(printed.match(/(?<=(?:error|warning)\[)[\w-]+/g))).toEqual(new Set([code]));
});

test("the examples of testing.md do what the page says", async () => {
  const { project, shown, printed } = await replay(textOf("docs/testing.md"));
  expect(printed).toBe(shown);
  const dry = await project.json(["run", "fix", "--objective", "the CSV export", "--dry-run"]);
  expect([dry.waves, dry.diagnostics]).toEqual([[["check"]], []]);
});

test("testing.md names every key of a case", () => {
  const { steps, expect: expected } = testCaseKeys;
  const keys = Object.keys({
    ...testCaseKeys,
    ...steps.def.innerType.def.valueType.shape,
    ...expected.shape,
    ...expected.shape.steps.def.innerType.def.valueType.shape,
  });
  expect(keys.filter((key) => !new RegExp(`\`\\[?${key}\\b`).test(textOf("docs/testing.md")))).toEqual([]);
});
