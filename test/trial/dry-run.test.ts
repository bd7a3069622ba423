// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references to outputs are written this way
import { existsSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { dryRun } from "../../src/operations/dry-run.js";
import { Project, reply, shell, whenFailed } from "../support/project.js";

const FLAGS = ["run", "flow", "--objective", "the goal", "--dry-run"];

function foresee(project, steps, input = {}, top = {}) {
  project.template("flow", steps, top);
  return dryRun({ ...project.place, template: "flow", objective: "the goal", ...input });
}
const stepIn = (dry, id) => dry.steps.find((step) => step.id === id);

test("each prompt equals the one that a real run sends", async () => {
  const project = new Project({
    "docs/guide.md": "Read @style.md and @../../outside.md\r\n",
    "docs/style.md": "Use tabs. The token is s3cret-value.",
    "AGENTS.md": "A line of advice.\n".repeat(5000),
  });
  symlinkSync("docs/guide.md", project.path("CLAUDE.md"));
  project.git("add", "CLAUDE.md");
  project.git("commit", "--quiet", "--message", "link");
  project.write("docs/style.md", "uncommitted, so no agent sees it");
  project.env.TOKEN = "s3cret-value";
  project.settings({ pass_env: ["TOKEN"], protect: ["tests"] });
  const steps = [
    { id: "plan", instructions: "Plan {{task}} with s3cret-value" },
    { id: "unused", ...whenFailed("plan") },
    {
      id: "build",
      needs: ["plan", "unused"],
      join: "any",
      instructions: "Follow ${plan.result}, not [${unused.result}]",
      scope: ["src"],
      acceptance: ["it builds"],
      checks: [["true"]],
    },
    { id: "repair", ...whenFailed("build"), instructions: "Fix ${build.error}" },
  ];
  const dry = await foresee(project, steps);
  project.agent("plan", reply({ result: "PLANNED" }));
  project.agent("build", reply({ result: "BROKEN", accepted: false }));
  const summary = await project.run(steps);

  expect(dry.plan_hash).toBe(summary.plan_hash);
  expect(stepIn(dry, "plan").prompt).toContain("## docs/style.md\n\nUse tabs. The token is ***.");
  expect(stepIn(dry, "plan").prompt).toBe(project.prompt("plan"));
  expect(stepIn(dry, "build").prompt.replaceAll("${plan.result}", "PLANNED")).toBe(project.prompt("build"));
  // A real prompt leaves out a result that the error repeats.
  const repair = stepIn(dry, "repair")
    .prompt.replace("```\n${build.result}\n```\n", "")
    .replaceAll("${build.error}", "the agent did not accept the work: BROKEN");
  expect(repair).toBe(project.prompt("repair"));
});

test("nothing is started or stored", async () => {
  const project = new Project();
  project.template("flow", [shell("a", `touch '${project.path("../ran")}'`), { id: "b", needs: ["a"] }]);
  const git = () => [project.git("for-each-ref"), project.git("count-objects"), project.git("status", "-s")];
  const before = git();
  expect((await project.json(FLAGS)).waves).toEqual([["a"], ["b"]]);
  expect([existsSync(project.dataDir), existsSync(project.path("../ran"))]).toEqual([false, false]);
  expect([project.calls(), git()]).toEqual([[], before]);
});

test("waves honour scopes, locks and concurrency", async () => {
  const project = new Project();
  const steps = [
    { id: "a", scope: ["src"] },
    { id: "b", scope: ["src/b"] },
    { id: "c", locks: ["db"] },
    { id: "d", locks: ["db"] },
    { id: "e" },
  ];
  const wavesWith = async (concurrency) => (await foresee(project, steps, { concurrency })).waves.map(String);
  expect(await wavesWith(8)).toEqual(["a,c,e", "b,d"]);
  expect(await wavesWith(2)).toEqual(["a,c", "b,d", "e"]);
});

test("commands, agents and failure branches are described", async () => {
  const project = new Project();
  project.env.TOKEN = "s3cret-value";
  project.settings({ pass_env: ["TOKEN"], executors: { planner: { model: "large" } } });
  const dry = await foresee(
    project,
    [
      { id: "check", kind: "command", command: ["echo", "{{task}}", "s3cret-value"], workspace: "checkout" },
      { id: "repair", ...whenFailed("check"), attempts: 2 },
    ],
    {},
    { fallbacks: { worker: "planner", planner: "reviewer" } },
  );
  expect(dry.steps).toMatchObject([
    { wave: 1, runs_in: "checkout", command: ["echo", "the goal", "***"] },
    {
      wave: null,
      when: [{ step: "check", status: "failed" }],
      agents: [
        { role: "worker", provider: "default", kind: "command", model: null },
        { role: "planner", model: "large" },
        { role: "reviewer" },
      ],
    },
  ]);
  const { stdout } = await project.horde(...FLAGS, "--format", "text");
  expect(stdout).toContain("repair: agent, failure branch, if check failed");
  expect(stdout).toContain("echo 'the goal' '***'");
});

test("an output that must be among an input's choices stays a placeholder", async () => {
  const project = new Project();
  project.template("inner", [{ id: "ship", instructions: "To {{stage}}" }], {
    inputs: { stage: { choices: ["test", "live"] } },
  });
  const inclusion = { id: "x", template: "inner", needs: ["pick"], inputs: { stage: "${pick.result}" } };
  expect(stepIn(await foresee(project, [{ id: "pick" }, inclusion]), "x.ship").prompt).toContain(
    "To ${pick.result}",
  );
});

test("what a real run refuses is a warning", async () => {
  const project = new Project();
  project.settings({
    allow_commands: false,
    providers: { default: { kind: "command", program: "absent-agent" } },
  });
  project.write(".horde/templates.lock", "format = 1\n[pins]\n");
  const dry = await foresee(project, [shell("a", "true"), { id: "b" }]);
  expect(dry.warnings).toEqual([
    expect.stringContaining("allow_commands"),
    expect.stringContaining("absent-agent"),
  ]);
  expect(dry.diagnostics).toMatchObject([{ severity: "warning", code: "lock-mismatch" }]);
  expect(stepIn(dry, "b").prompt).toContain("the goal");
});

test("it works with no agent and no git", async () => {
  const project = new Project();
  project.write("../home/.config/horde/config.toml", "");
  project.env.PATH = project.path("../prompts");
  const dry = await foresee(project, [{ id: "a" }]);
  expect(dry).toMatchObject({ base: null, steps: [{ agents: [{ role: "worker", kind: null }] }] });
  expect(dry.warnings).toEqual([
    expect.stringContaining("needs a coding agent"),
    expect.stringContaining("git"),
  ]);
});

test("mistakes in the request exit as they do for a run", async () => {
  const project = new Project();
  project.template("flow", [{ id: "a", instructions: "{{task}}" }]);
  const codeOf = async (...args) => (await project.horde(...args)).code;
  expect(await codeOf("run", "flow", "--dry-run")).toBe(2);
  expect(await codeOf(...FLAGS, "--base", "nowhere")).toBe(2);
  expect(await codeOf(...FLAGS, "--expect", "sha256:00")).toBe(1);
  expect(await codeOf(...FLAGS, "--expect", (await project.json(FLAGS)).plan_hash)).toBe(0);
});
