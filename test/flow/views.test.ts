// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { expect, test } from "vitest";
import { Project, shell } from "../support/project.js";

function withFlow(over = ["a", "b"]) {
  const project = new Project();
  project.template("flow", [
    { id: "each", instructions: "do {{item}}", scope: ["pkg/{{item}}"], for_each: { over } },
    { id: "polish", needs: ["each"], loop: { until: "steps.polish.result == 'done'", max: 3 } },
    shell("ship", "echo shipped", { needs: ["polish"], if: "steps.polish.result != ''" }),
  ]);
  return project;
}

test.each([["validate"], ["graph"], ["run", "--dry-run"]])(
  "%s shows what repeats, and on what condition",
  async (command, ...flags) => {
    const { stdout, code } = await withFlow().horde(command, "flow", ...flags, "--format", "text");
    expect(code).toBe(0);
    for (const words of ["for each item in", "at most 3 times", "if steps.polish.result"])
      expect(stdout).toContain(words);
  },
);

test("a dry run shows each item's own prompt and scope", async () => {
  const dry = await withFlow().json(["run", "flow", "--dry-run"]);
  expect(dry.waves).toEqual([["each[0]", "each[1]"], ["polish[1]"], ["ship"]]);
  expect(dry.steps[1]).toMatchObject({ scope: ["pkg/b"], prompt: expect.stringContaining("do b") });
});

test("a rerun pays only for the item that changed and what follows it", async () => {
  const project = withFlow();
  await project.json(["run", "flow"]);
  await project.json(["rerun", "last"]);
  expect(project.calls()).toHaveLength(3);
  project.write(
    ".horde/templates/flow.toml",
    project.read(".horde/templates/flow.toml").replace('"b"', '"c"'),
  );
  await project.json(["rerun", "last"]);
  expect(project.calls().slice(3)).toContain("each[1]");
  expect(project.calls().slice(3)).not.toContain("each[0]");
  const before = project.calls().length;
  await project.json(["rerun", "last", "--from", "polish"]);
  expect(project.calls().slice(before)).toEqual(["polish[1]"]);
});

test("logs, inspect and audit know copies by name", async () => {
  const project = withFlow();
  await project.json(["run", "flow"]);
  expect((await project.horde("logs", "last", "each[1]")).stdout).toContain("done");
  for (const command of ["inspect", "audit"])
    expect(await project.horde(command, "last", "--format", "text")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("each[1]"),
    });
  expect((await project.horde("logs", "last", "each")).stderr).toContain("each[0]");
});

test("a test case scripts every copy or one, and can fail", async () => {
  const project = withFlow();
  const testCase = (state) => `template = "flow"
[steps.polish]
outputs = { result = "more" }
[steps."polish[2]"]
outputs = { result = "done" }
[expect]
status = "succeeded"
steps.each.outputs = { results = ["result of each[0]", "result of each[1]"] }
steps."each[1]".instructions_contain = ["do b"]
steps."polish[3]".state = "${state}"
`;
  project.write(".horde/tests/case.toml", testCase("not_needed"));
  expect((await project.json(["test"])).cases[0].expectations).toBe(4);
  project.write(".horde/tests/case.toml", testCase("succeeded"));
  expect((await project.json(["test"], 1)).cases[0].failures).toMatchObject([{ actual: "not_needed" }]);
});

test("a dry run asks a condition on an item that is known", async () => {
  const project = new Project();
  const steps = ["a", "b"].map((id) => shell(id, "true", { if: `inputs.sort == '${id}'` }));
  project.template("body", steps, { inputs: ["sort"] });
  project.template("flow", [
    { id: "each", template: "body", inputs: { sort: "{{item}}" }, for_each: { over: ["a", "b"] } },
  ]);
  const { stdout } = await project.horde("run", "flow", "--dry-run", "--format", "text");
  expect(stdout).toMatch(/wave 1 +each\[0\]\.a, each\[1\]\.b\n/);
});
