// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { withSteps } from "../compile/folder.js";
import { begin, kill } from "../run/support.js";
import { outcomes, Project, reply, shell, simulated, stepOf } from "../support/project.js";

const list = (items) => ({ id: "list", kind: "command", command: ["echo", JSON.stringify(items)] });
const overList = (keys = {}) => ({ needs: ["list"], for_each: { over: "${list.result}", ...keys } });
const echo = (id, text, needs) => ({ id, kind: "command", command: ["echo", text], needs });

test("items stay text, and an object's keys are read by name", async () => {
  const project = new Project();
  const hostile = "$(touch pwned); {{task}} 'x'";
  const summary = await project.run([
    shell("list", `cat '${project.write("../items", JSON.stringify([{ name: hostile }, { name: "b" }]))}'`),
    shell("each", "printf %s {{item.name}}", overList()),
    echo("all", "${each.results}", ["each"]),
  ]);
  expect(JSON.parse(stepOf(summary, "all").result)).toEqual([hostile, "b"]);
  expect(project.tree(summary.branch)).not.toContain("pwned");
});

test("an empty list succeeds", async () => {
  const summary = await new Project().run([
    list([]),
    simulated("each", overList()),
    echo("all", "${each.results}", ["each"]),
  ]);
  expect(stepOf(summary, "all").result).toBe("[]");
});

test.each([
  [["a", "../b"], {}, /scope/],
  [["a", ""], {}, /widen the scope/],
  [["a", ".horde"], {}, /horde's own files/],
  [["a", "b"], { max_items: 1 }, /max_items is 1/],
  [{ a: 1 }, {}, /not an array/],
])("the list %j fails the step before any item is paid for", async (items, keys, error) => {
  const project = new Project();
  const summary = await project.run([list(items), { id: "each", scope: ["{{item}}"], ...overList(keys) }], {
    code: 1,
  });
  expect(stepOf(summary, "each").error).toMatch(error);
  expect(project.calls()).toEqual([]);
});

test("an item may not write in another's scope", async () => {
  const project = new Project();
  const each = shell("each", "mkdir -p a; echo x > a/{{item}}", {
    scope: ["{{item}}"],
    for_each: { over: ["a", "b"] },
  });
  const summary = await project.run([each], { code: 1 });
  expect(outcomes(summary)).toEqual({ each: "failed", "each[0]": "succeeded", "each[1]": "failed" });
  expect(project.tree(summary.branch).filter((file) => file.startsWith("a/"))).toEqual(["a/a"]);
});

test("max_failures tolerates failures, and names them", async () => {
  const each = shell("each", "test {{item}} != b", { for_each: { over: ["a", "b"], max_failures: 1 } });
  const summary = await new Project().run([each, echo("left", "${each.failed}", ["each"])]);
  expect(stepOf(summary, "left").result).toBe('["b"]');
});

test("a resume runs only the items that failed", async () => {
  const project = new Project();
  project.agent("each[1]", "exit 1");
  const steps = [
    { id: "each", for_each: { over: ["a", "b", "c"], concurrency: 1 } },
    { id: "after", needs: ["each"] },
  ];
  await project.run(steps, { code: 1 });
  project.agent("each[1]", reply());
  await project.json(["resume", "last"]);
  expect(project.calls()).toEqual(["each[0]", "each[1]", "each[2]", "each[1]", "after"]);
});

test.each(["kill", "cancel"])("loops nest in items, and survive a %s", async (ending) => {
  const project = new Project();
  const [reached, never] = [project.flag("reached"), project.flag("never")];
  const work = {
    id: "work",
    instructions: "{{name}} in pass {{iteration}}",
    loop: { until: "iteration == 2", max: 2 },
  };
  project.template("child", [work], { inputs: ["name"] });
  project.agent(
    "each[1].work[1]",
    `if ${reached.test}; then ${reply()}; exit; fi; ${reached.set}; ${never.wait}`,
  );
  const owner = begin(project, [
    {
      id: "each",
      template: "child",
      inputs: { name: "{{item}}" },
      for_each: { over: ["x", "y", "z"], concurrency: 1 },
    },
  ]);
  await reached.raised();
  if (ending === "kill") await kill(owner);
  else await project.json(["cancel", "last"]);
  await project.json(["resume", "last"]);
  expect(
    project
      .calls()
      .join(" ")
      .replace(/each|\.work/g, ""),
  ).toBe("[0][1] [0][2] [1][1] [1][1] [1][2] [2][1] [2][2]");
  expect(project.prompt("each[2].work[2]")).toContain("z in pass 2");
});

test("each-package gives each package an agent and a scope", async () => {
  const project = new Project({
    "package.json": "{}",
    "packages/a/package.json": "{}",
    "packages/b c/package.json": "{}",
  });
  expect((await project.json(["validate", "each-package"])).steps[1].scope).toEqual(["{{folder}}"]);
  project.agent("change[0]", `echo x > packages/a/new; ${reply()}`);
  project.agent("change[1]", `echo x > 'packages/b c/new'; ${reply()}`);
  const summary = await project.json([
    "run",
    "each-package",
    "--objective",
    "add a file",
    "--input",
    "manifests=**/package.json",
  ]);
  expect(project.tree(summary.branch).filter((file) => file.endsWith("new"))).toHaveLength(2);
  expect(summary.outputs).toEqual({ result: ["done", "done"] });
});

test("an inclusion that ends in a for_each gives its results, and can be resumed", async () => {
  const project = new Project();
  const mended = project.flag("mended");
  const cell = shell("cell", `test {{item}} != 2 || ${mended.test} && echo {{item}}`, {
    for_each: { over: "{{row}}" },
  });
  project.template("row", [cell], { inputs: ["row"] });
  const rows = {
    id: "rows",
    template: "row",
    inputs: { row: "{{item}}" },
    for_each: { over: [[1, 2], [3]] },
  };
  await project.run([rows, echo("all", "${rows.results}", ["rows"])], { code: 1 });
  mended.raise();
  expect(stepOf(await project.json(["resume", "last"]), "all").result).toBe('[["1","2"],["3"]]');
});

test("a lock cannot be named after the item", async () => {
  const step = simulated("a", { for_each: { over: ["x"] }, locks: ["{{item}}"] });
  expect((await withSteps([step]).validate()).diagnostics).toMatchObject([{ code: "invalid-value" }]);
});

test("an item cannot be named like its loop's pass", async () => {
  const step = simulated("a", {
    for_each: { over: ["x"], as: "iteration" },
    loop: { until: "true", max: 1 },
  });
  expect((await withSteps([step]).validate()).diagnostics).toMatchObject([{ code: "invalid-value" }]);
});
