// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { existsSync } from "node:fs";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { test as runCases } from "../../src/operations/test/test.js";
import { outcomes, Project, shell, whenFailed } from "../support/project.js";

function withTemplate() {
  const project = new Project();
  project.template("inner", [{ id: "work", instructions: "In {{stage}}" }], { inputs: ["stage"] });
  project.template(
    "flow",
    [
      { id: "count", output_types: { files: "integer" }, attempts: 3, backoff_seconds: 3600 },
      { id: "say", kind: "command", needs: ["count"], command: ["echo", "${count.files}", "files"] },
      { id: "repair", ...whenFailed("say"), instructions: "Fix ${say.error}" },
      { id: "x", template: "inner", needs: ["count"], inputs: { stage: "{{stage}}" } },
    ],
    {
      inputs: { stage: { default: "test" } },
      outputs: { files: "count.files" },
      fallbacks: { worker: "planner" },
    },
  );
  return project;
}

async function reportOn(text, project = withTemplate()) {
  project.write(
    ".horde/tests/case.toml",
    typeof text === "string" ? text : stringify({ template: "flow", ...text }),
  );
  // With no PATH, neither git nor an agent could start.
  return runCases({ repo: project.repo, env: { ...project.env, PATH: "" } });
}

test.each([
  [
    "unscripted steps succeed",
    {
      inputs: { stage: "live" },
      expect: {
        status: "succeeded",
        outputs: { files: 0 },
        steps: {
          repair: { state: "not_needed", attempts: 0 },
          x: { state: "succeeded" },
          "x.work": { instructions_contain: ["In live"] },
        },
      },
    },
  ],
  [
    "retries escalate, and outputs flow on",
    {
      steps: { count: { outcomes: ["failed", "failed", "succeeded"], outputs: { files: 7 } } },
      expect: {
        outputs: { files: 7 },
        steps: {
          count: { roles: ["worker", "planner", "planner"] },
          say: { command_contains: ["echo 7 files"] },
        },
      },
    },
  ],
  [
    "an output of the wrong type fails the step and blocks the rest",
    {
      steps: { count: { outputs: { files: "seven" } } },
      expect: {
        status: "failed",
        steps: {
          count: { attempts: 3, error_contains: ["must be integer"] },
          say: { state: "blocked" },
          repair: { state: "skipped" },
        },
      },
    },
  ],
  [
    "a repair handles a failure and reads its error",
    {
      steps: { say: { outcomes: ["failed"], error: "no disk" } },
      expect: {
        status: "succeeded",
        steps: {
          say: { outputs: { "process.exit_code": 1 } },
          repair: { instructions_contain: ["Fix no disk"] },
        },
      },
    },
  ],
])("%s", async (_, testCase) => {
  expect(await reportOn(testCase)).toMatchObject({ ok: true, diagnostics: [], cases: [{ failures: [] }] });
});

test("each kind of expectation can fail, and says where", async () => {
  const { ok, cases } = await reportOn(`template = "flow"
[expect]
status = "failed"
outputs.files = 1
[expect.steps.count]
attempts = 2
roles = ["planner"]
outputs.result = "other"
[expect.steps.say]
command_contains = ["echo", "rm"]
error_contains = ["oops"]
[expect.steps.repair]
state = "blocked"
instructions_contain = ["Fix"]
`);
  expect(ok).toBe(false);
  expect(
    cases[0].failures.map(({ line, column, expected, actual }) => [line, column, expected, actual]),
  ).toEqual([
    [3, 10, "failed", "succeeded"],
    [4, 17, 1, 0],
    [6, 12, 2, 1],
    [7, 9, ["planner"], ["worker"]],
    [8, 18, "other", "result of count"],
    [10, 29, "rm", "echo 0 files"],
    [11, 19, "oops", null],
    [13, 9, "blocked", "not_needed"],
    [14, 25, "Fix", null],
  ]);
});

const STATUS = 'expect.status = "failed"';
test.each([
  ["", "missing-key", 1, "[expect]"],
  ["[expect.steps.say]", "missing-key", 2, "what must hold"],
  ['expect.stauts = "failed"', "unknown-key", 2, '"status"'],
  ['expect.steps.cuont.state = "failed"', "unknown-step", 2, '"count"'],
  ['[expect.steps.x.work]\nstate = "failed"', "unknown-key", 2, '[expect.steps."x.work"]'],
  [`steps.x.outcomes = ["failed"]\n${STATUS}`, "misplaced-key", 2, '"x.work"'],
  [`steps.count.outputs.fils = 1\n${STATUS}`, "bad-reference", 2, '"files"'],
  ["expect.outputs.fils = 1", "bad-reference", 2, '"files"'],
  ['expect.steps.say.roles = ["worker"]', "misplaced-key", 2, "remove it"],
  [`inputs.stag = "live"\n${STATUS}`, "unknown-input", 2, '"stage"'],
  [`objective = " "\n${STATUS}`, "invalid-value", 2, "objective ="],
])("the case %j is invalid", async (text, code, line, hint) => {
  expect(await reportOn(`template = "flow"\n${text}`)).toMatchObject({
    ok: false,
    cases: [{ outcome: "invalid" }],
    diagnostics: [{ file: ".horde/tests/case.toml", code, line, hint: expect.stringContaining(hint) }],
  });
});

test.each([
  ["flwo", "unknown-template", '"flow"'],
  ["inner", "missing-input", "under [inputs]"],
])("the template %s is reported in the case", async (name, code, hint) => {
  expect((await reportOn(`template = "${name}"\n${STATUS}`)).diagnostics).toMatchObject([
    { file: ".horde/tests/case.toml", code, hint: expect.stringContaining(hint) },
  ]);
});

test("a scripted task ends as the real one does", async () => {
  const project = new Project();
  const summary = await project.run(
    [
      shell("a", "false", { attempts: 2 }),
      shell("after", "true", { needs: ["a"] }),
      { id: "repair", ...whenFailed("a") },
      { id: "typed", kind: "command", command: ["echo", '{"found":{}}'], output_types: { found: "object" } },
      { id: "reader", needs: ["typed"], instructions: "${typed.found.absent}" },
    ],
    { code: 1 },
  );
  const { ok, cases } = await reportOn(
    { steps: { a: { outcomes: ["failed"] } }, expect: { status: summary.status } },
    project,
  );
  expect([ok, outcomes(cases[0])]).toEqual([true, outcomes(summary)]);
  expect(cases[0].steps.map((step) => step.attempts)).toEqual(summary.steps.map((step) => step.attempts));
  expect(cases[0].steps.at(-1)!.error).toBe(summary.steps.at(-1).error);
});

test("exit codes, and choosing a case", async () => {
  const project = withTemplate();
  expect(await project.horde("test")).toMatchObject({ code: 2, stderr: expect.stringContaining("no tests") });
  project.write(".horde/tests/good.toml", '\uFEFFtemplate = "flow"\r\nexpect.status = "succeeded"\r\n');
  project.write(".horde/tests/wrong.toml", `template = "flow"\n${STATUS}`);
  await project.json(["test"], 1);
  project.write(".horde/tests/broken.toml", "template =");
  const { cases } = await project.json(["test"], 2);
  expect(cases.map(({ outcome }) => outcome)).toEqual(["invalid", "passed", "failed"]);
  await project.json(["test", "good"]);
  await project.json(["test", ".horde/tests/wrong.toml"], 1);
  expect(await project.horde("test", "godo")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"good"'),
  });
  expect(existsSync(project.dataDir)).toBe(false);
});
