import { readFileSync, rmSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lineDiff } from "../../src/cli/views/line-diff.js";
import { diff, type PlanDiff, type RevisionDiff } from "../../src/operations/diff/diff.js";
import { Project, shell, simulated, whenFailed } from "../support/project.js";

const between = async (project, from, to, more = {}) =>
  (await diff({ ...project.place, from, to, ...more })) as PlanDiff;
const since = async (project, template?) =>
  (await diff({ ...project.place, base: "HEAD", template })) as RevisionDiff;
const statuses = ({ templates }) => Object.fromEntries(templates.map((each) => [each.template, each.status]));

function commitAll(project) {
  project.git("add", ".");
  project.git("commit", "-qm", "templates");
}

test("fields have their template names, defaults and references", async () => {
  const project = new Project();
  project.template("one", [simulated("a"), simulated("old"), { id: "b" }]);
  const edited = {
    id: "b",
    ...whenFailed("a"),
    attempts: 2,
    timeout_seconds: 5,
    instructions: "Fix ${a.result}",
  };
  project.template("two", [simulated("a"), shell("new", "true"), edited]);
  const result = await between(project, "one", "two");
  expect([result.added, result.removed]).toEqual([["new"], ["old"]]);
  expect(result.definitions.added.new).toEqual({ kind: "command", command: ["sh", "-c", "true"] });
  const { id, ...after } = edited;
  expect(result.changed).toEqual([
    {
      step: id,
      fields: ["attempts", "instructions", "needs", "timeout_seconds", "when"],
      before: { attempts: 1, instructions: "", needs: [], timeout_seconds: null, when: null },
      after,
    },
  ]);
});

test("a reference and text that looks like one read differently", async () => {
  const project = new Project();
  project.template("one", [simulated("a"), { id: "b", needs: ["a"], instructions: "${a.result}" }]);
  project.template("two", [simulated("a"), { id: "b", needs: ["a"], instructions: "$${a.result}" }]);
  expect((await between(project, "one", "two")).changed).toMatchObject([
    { before: { instructions: "${a.result}" }, after: { instructions: "$${a.result}" } },
  ]);
});

test("what is no step shows too", async () => {
  const project = new Project();
  project.template("inner", [simulated("s")]);
  project.template("flow", [simulated("a"), simulated("b"), { id: "x", template: "inner", needs: ["a"] }]);
  commitAll(project);
  project.template(
    "flow",
    [simulated("b"), simulated("a"), { id: "x", template: "inner", ...whenFailed("a") }],
    {
      outputs: { out: "a.result" },
      fallbacks: { worker: "reviewer" },
      inputs: { env: { default: "dev" } },
    },
  );
  expect((await since(project)).templates).toMatchObject([
    {
      changed: [],
      inclusions: { changed: [{ step: "x", fields: ["when"] }] },
      pins: [{ name: "flow@1" }],
      inputs: [{ name: "env", before: null, after: "dev" }],
      outputs: [{ name: "out", after: "a.result" }],
      fallbacks: [{ name: "worker", after: "reviewer" }],
      reordered: true,
    },
  ]);
});

test("a template takes the values of the task that it is compared with, unless flags say otherwise", async () => {
  const project = new Project();
  const steps = [{ id: "a", kind: "command", command: ["echo", "{{task}}", "{{env}}"] }];
  const run = await project.run(steps, { top: { inputs: ["env"] }, args: ["--input", "env=dev"] });
  expect((await project.json(["diff", run.task, "flow", "--exit-code"])).differs).toBe(false);
  const other = await project.json(["diff", run.plan_hash, "flow", "--input", "env=prod", "--exit-code"], 1);
  expect(other.changed[0].after).toEqual({ command: ["echo", "the goal", "prod"] });
  await expect(between(project, "last", "flow", { inputs: { evn: "x" } })).rejects.toThrow('"evn"');
});

test("required inputs need no values, even where an included template limits them", async () => {
  const project = new Project();
  project.template("inner", [{ id: "s", instructions: "{{to}}" }], {
    inputs: { to: { choices: ["eu-dev", "eu-prod"] } },
  });
  const include = { id: "x", template: "inner", inputs: { to: "eu-{{env}}" } };
  project.template("one", [include, { id: "a" }], { inputs: ["env", "who"] });
  project.template("two", [include, { id: "a", instructions: "{{who}}: {{task}}" }], {
    inputs: ["env", "who"],
  });
  expect((await between(project, "one", "two")).changed).toMatchObject([
    { step: "a", after: { instructions: "{{who}}: {{task}}" } },
  ]);
});

test("a prompt file anywhere shows in all that include its template, and the checkout is left alone", async () => {
  const project = new Project({ "text/v1/a b.md": "one\n" });
  symlinkSync("text/v1", project.path("prompts"));
  project.template("inner", [{ id: "s", instructions_file: "../../prompts/a b.md" }]);
  project.template("outer", [{ id: "x", template: "inner" }]);
  commitAll(project);
  expect((await since(project)).differs).toBe(false);
  project.write("text/v1/a b.md", "two\n");
  const index = readFileSync(project.path(".git/index"));
  const change = { before: { instructions: "one\n" }, after: { instructions: "two\n" } };
  expect((await since(project)).changed).toMatchObject([
    { template: "inner", step: "s", ...change },
    { template: "outer", step: "x.s", ...change },
  ]);
  expect(statuses(await since(project, "outer"))).toEqual({ outer: "changed" });
  expect([readFileSync(project.path(".git/index")), project.read("text/v1/a b.md")]).toEqual([
    index,
    "two\n",
  ]);
  commitAll(project);
  expect((await between(project, "HEAD~", "HEAD")).changed).toHaveLength(2);
});

test("an override shows in the built-ins that include it", async () => {
  const project = new Project();
  project.template(
    "local-implementation",
    [{ id: "x", template: "builtin:local-implementation", inputs: { task: "{{task}}" } }],
    {
      inputs: ["task"],
      outputs: { result: "x.result" },
    },
  );
  expect(statuses(await since(project))).toMatchObject({
    "local-implementation": "changed",
    nextjs: "changed",
  });
});

test("templates may be absent or broken on either side", async () => {
  const project = new Project({
    ".horde/templates/fixed.toml": "name = ",
    "flows/own.toml": 'name = "own"\nversion = "1"\n[[steps]]\nid = "a"\n',
  });
  for (const name of ["gone", "spoilt"]) project.template(name, [simulated("a")]);
  commitAll(project);
  for (const file of [".horde/templates/gone.toml", "flows/own.toml"]) rmSync(project.path(file));
  for (const name of ["fixed", "fresh"]) project.template(name, [simulated("b")]);
  expect(statuses(await project.json(["diff", "--base", "HEAD"]))).toEqual({
    fixed: "repaired",
    fresh: "added",
    gone: "removed",
  });
  expect((await since(project, "flows/own.toml")).removed).toEqual(["a"]);
  project.template("spoilt", [simulated("a", { needs: ["nothing"] })]);
  expect(statuses(await project.json(["diff", "--base", "HEAD"], 2)).spoilt).toBe("broken");
});

test.each([
  [[`sha256:${"0".repeat(64)}`, "simulated"], 1, "no task, stored plan"],
  [["simulatd", "simulated"], 2, "simulated"],
  [["HEAD", "simulated"], 2, "is a git revision"],
  [["simulated"], 2, "two things"],
  [["--base", "nowhere"], 1, "names no commit"],
  [["--base", "HEAD", "nothing"], 2, "neither side"],
])("diff %j is refused", async (args, code, words) => {
  expect(await new Project().horde("diff", ...args)).toMatchObject({
    code,
    stderr: expect.stringContaining(words),
  });
});

test("text shows the changed lines of a long prompt, without control characters", async () => {
  const project = new Project();
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index}`);
  project.template("one", [{ id: "a", instructions: lines.join("\n") }]);
  project.template("two", [{ id: "a", instructions: lines.with(15, "\x1b[2Jnew").join("\n") }]);
  const { stdout } = await project.horde("diff", "one", "two", "--format", "text");
  expect(stdout).toMatch(/line 14\n +- line 15\n +\+ new\n +line 16/);
  expect(stdout).not.toContain("line 3");
  expect(stdout).not.toContain("\x1b");
});

test("a line diff is empty only for equal texts, and accounts for every line gained or lost", () => {
  const texts = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 20 });
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      const marked = (wanted) =>
        lineDiff(before, after).flatMap(({ mark, text }) => (mark === wanted ? text : []));
      expect([...before, ...marked("+")].sort()).toEqual([...after, ...marked("-")].sort());
      expect(marked("+").length + marked("-").length === 0).toBe(before.join() === after.join());
    }),
  );
});
