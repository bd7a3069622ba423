import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder, fileOf, withSteps } from "../compile/folder.js";
import { Project, shell, stepOf } from "../support/project.js";
import { MIB } from "./support.js";

test("a value of 8 MiB arrives whole, and one byte more is refused", async () => {
  const project = new Project();
  const steps = [8 * MIB, 8 * MIB + 1].flatMap((size, index) => [
    shell(`make${index}`, `head -c ${size - 1} /dev/zero | tr '\\0' x; printf .`),
    { id: `read${index}`, needs: [`make${index}`], instructions: `\${make${index}.result}` },
  ]);
  const summary = await project.run(steps, { code: 1 });
  expect(project.prompt("read0").includes(`${"x".repeat(8 * MIB - 1)}.`)).toBe(true);
  expect(stepOf(summary, "read1").error).toContain("larger than 8 MiB");
});

test("wide inclusions that need each other are refused, unless a step stands between them", async () => {
  const wide = (count) => Array.from({ length: count }, (_, index) => ({ id: `s${index}` }));
  const codes = (count, between = []) =>
    withSteps([
      { id: "x", template: "wide" },
      ...between,
      { id: "y", template: "wide", needs: [between[0]?.id ?? "x"] },
    ])
      .template("wide", wide(count))
      .codes();
  expect(await codes(1000)).toEqual([]);
  expect(await codes(1001)).toEqual(["too-large"]);
  expect(await codes(10_000, [{ id: "gate", kind: "simulated", needs: ["x"] }])).toEqual([]);
});

test("one step too many is refused in the memory that the limit takes, and a mistake is found at its line", async () => {
  const project = new Project();
  const steps = Array.from({ length: 200_000 }, (_, index) => `[[steps]]\nid = "s${index}"\n`).join("");
  project.write(
    "huge.toml",
    `name = "huge"\nversion = "1"\n${steps}[[steps]]\nid = "last"\nrole = "nobody"\n`,
  );
  const env = { NODE_OPTIONS: "--max-old-space-size=400" };
  const { stdout } = await project.start(["validate", "huge.toml"], { env }).ended;
  expect(JSON.parse(stdout).diagnostics).toMatchObject([
    { code: "too-large", line: 1 },
    { code: "unknown-role", line: 400_005, column: 8 },
  ]);
});

test("a table that is nested without end is refused", async () => {
  const text = `name = "main"\nversion = "1"\n[[steps]]\nid = "a"\nfor_each.over = [{ ${"a.".repeat(50_000)}b = 1 }]`;
  expect(await new Folder({ [fileOf("main")]: text }).codes()).toEqual(["too-large"]);
});

test.each([
  ["2024-01-02", "a date"],
  ["inf", "Infinity"],
  ["{ size = [nan] }", "NaN"],
  ["9007199254740993", "9007199254740993"],
])("the item %s of a literal list is refused by name", async (item, named) => {
  const text = `name = "main"\nversion = "1"\n[[steps]]\nid = "a"\nfor_each = { over = ["a",\n${item}] }\n`;
  expect((await new Folder({ [fileOf("main")]: text }).validate()).diagnostics).toMatchObject([
    { line: 6, message: expect.stringMatching(`^an entry of .*, not ${named}$`), hint: "put it in quotes" },
  ]);
});

test("the repository, home and data folders may have any name", async () => {
  const project = new Project();
  project.agent("agent", '"$HORDE_BIN" call claim_paths \'{"paths":["b c"]}\' && echo x > "b c"');
  const odd = join(project.root, `my 日本語 "it's" $HOME #1 (é)`);
  mkdirSync(odd);
  renameSync(project.repo, join(odd, "re po"));
  renameSync(project.env.HOME, join(odd, "ho me"));
  project.repo = join(odd, "re po");
  Object.assign(project.env, { HOME: join(odd, "ho me"), HORDE_DATA_DIR: join(odd, "da ta") });
  const summary = await project.run([
    { id: "agent", scope: ["a"] },
    shell("шаг 1", `test -e "b c" && echo '{"n":1}' > "$HORDE_OUTPUT"`, {
      needs: ["agent"],
      output_types: { n: "integer" },
    }),
  ]);
  expect(project.show(summary.branch, "b c")).toBe("x");
});

test("an id too large to keep is refused, and a summary says where it cuts a result", async () => {
  const project = new Project();
  const summary = await project.run(
    [
      shell("ids", `echo '{"ids":[1,9007199254740993]}'`, { output_types: { ids: "array" } }),
      ...[399, 401, 5000].map((size) => shell(`s${size}`, `printf %0${size}d 0`)),
    ],
    { code: 1 },
  );
  expect(summary.steps[0].error).toContain("would be rounded; give it as a string");
  expect(summary.steps.slice(1).map((step) => step.result_cut)).toEqual([undefined, true, true]);
});
