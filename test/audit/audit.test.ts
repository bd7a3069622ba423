import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Project, reply, shell, simulated } from "../support/project";

const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join("");

/** An agent and a command, each of which adds a line to one file. */
async function twoSteps() {
  const project = new Project({ "list.txt": numbered(20) });
  project.settings({ executors: { worker: { model: "model-1" } } });
  project.agent(
    "write",
    `sed -i.bak '5a\\\nby the agent' list.txt; rm list.txt.bak; echo new > 'né w.txt'; ${reply()}`,
  );
  const run = await project.run([
    { id: "write", scope: ["."], instructions: "Write for {{task}}", checks: [["true"]] },
    shell("append", "echo by the command >> list.txt", { scope: ["list.txt"], needs: ["write"] }),
  ]);
  return { project, run };
}

function moveMainOn(project) {
  project.commit({ "list.txt": `above\nabove too\n${numbered(20)}` });
}

function colleagueOf(project) {
  project.git("clone", "--quiet", `file://${project.root}/origin.git`, "../clone", "--branch", "main");
  return (...args) =>
    project.start(args, {
      cwd: project.path("../clone"),
      env: { HORDE_DATA_DIR: project.path("../elsewhere") },
    }).ended;
}

function pushMain(project) {
  project.git("init", "--quiet", "--bare", "../origin.git");
  project.git("remote", "add", "origin", project.path("../origin.git"));
  project.git("push", "--quiet", "origin", "main");
}

test("a line leads to its step, role, model, checks and prompt", async () => {
  const { project, run } = await twoSteps();
  project.git("merge", "--quiet", run.branch);
  const audit = await project.json(["audit", "list.txt:6", "--prompt"]);
  expect(audit).toMatchObject({
    verified: true,
    task: run.task,
    plan_hash: run.plan_hash,
    objective: "the goal",
    step: "write",
    attempt: 1,
    role: "worker",
    model: "model-1",
    drift: [],
  });
  expect(audit.checks).toEqual([{ command: ["true"], exit_code: 0 }]);
  expect(audit.prompt).toEqual({ source: "sent", text: project.prompt("write") });
  expect((await project.horde("audit", "list.txt:6", "--format", "text")).stdout).toMatch(
    /Verified.*\nStep +write, attempt 1, worker on model-1/,
  );
});

test("a rebase that shifts the lines still verifies", async () => {
  const { project, run } = await twoSteps();
  moveMainOn(project);
  project.git("rebase", "--quiet", "main", run.branch);
  expect(await project.json(["audit", "list.txt:8"])).toMatchObject({ verified: true, step: "write" });
  expect(await project.json(["audit", "HEAD"])).toMatchObject({ verified: true, step: "append" });
  expect((await project.json(["audit", run.task])).verified).toBe(true);
});

test.each([
  ["with its trailers", ["--no-edit"]],
  ["without trailers", ["--message", "Add things"]],
])("a squash %s is the whole task, and each line its step", async (_, message) => {
  const { project, run } = await twoSteps();
  moveMainOn(project);
  project.git("merge", "--quiet", "--squash", run.branch);
  project.git("commit", "--quiet", ...message);
  expect(await project.json(["audit", "HEAD"])).toMatchObject({
    verified: true,
    match: "squash",
    task: run.task,
    step: null,
  });
  for (const [line, step] of [
    ["list.txt:8", "write"],
    ["list.txt:24", "append"],
    ["né w.txt:1", "write"],
  ]) {
    expect((await project.json(["audit", line])).step).toBe(step);
  }
});

test.each([
  ["white space", (text) => text.replace("by the command", "by the command ")],
  ["the place of a line", (text) => `by the command\n${text.replace("by the command\n", "")}`],
])("a change to %s is not verified, and names no step", async (_, edit) => {
  const { project, run } = await twoSteps();
  project.git("switch", "--quiet", run.branch);
  project.write("list.txt", edit(project.read("list.txt")));
  project.git("commit", "--quiet", "--all", "--amend", "--no-edit");
  expect(await project.json(["audit", "HEAD"], 1)).toMatchObject({
    verified: false,
    step: null,
    attempts: [],
  });
  expect((await project.json(["audit", run.task], 1)).reason).toMatch(/has moved/);
  expect(await project.horde("audit", "HEAD", "--attest")).toMatchObject({ code: 1, stdout: "" });
});

test.each([
  ["step", /Horde-Step: append/, "Horde-Step: write"],
  ["plan", /Horde-Plan: .*/, `Horde-Plan: sha256:${"0".repeat(64)}`],
])("a trailer that names another %s is not verified", async (_, from, to) => {
  const { project, run } = await twoSteps();
  project.git("merge", "--quiet", run.branch);
  project.git(
    "commit",
    "--quiet",
    "--amend",
    "--message",
    project.git("log", "-1", "--format=%B").replace(from, to),
  );
  expect((await project.json(["audit", "HEAD"], 1)).reason).toMatch(/its trailers name/);
});

test("two tasks with one diff are not guessed between", async () => {
  const project = new Project();
  const steps = [shell("a", "echo same > a", { scope: ["a"] })];
  const [first, second] = [await project.run(steps), await project.run(steps)];
  project.commit({ a: "same\n" });
  const { code, stderr } = await project.horde("audit", "HEAD");
  expect([code, stderr.includes(first.task), stderr.includes(second.task)]).toEqual([1, true, true]);
  expect((await project.json(["audit", "HEAD", "--task", first.task])).task).toBe(first.task);
  expect((await project.json(["audit", first.plan_hash.slice(7, 19)])).tasks).toEqual([
    second.task,
    first.task,
  ]);
});

test("a colleague audits a squash from the record alone, which holds no code or output", async () => {
  const { project, run } = await twoSteps();
  project.git("merge", "--quiet", "--squash", run.branch);
  project.git("commit", "--quiet", "--message", "Add things");
  pushMain(project);
  const colleague = colleagueOf(project);
  expect((await colleague("audit", "list.txt:6", "--fetch")).stderr).toMatch(/horde publish/);

  const { ref } = await project.json(["publish", "last"]);
  expect(project.git("--git-dir=../origin.git", "rev-list", "--count", ref)).toBe("1");
  expect(project.show(ref, "record.json")).not.toMatch(/by the agent|"done"/);
  const audit = JSON.parse((await colleague("audit", "list.txt:6", "--fetch", "--prompt")).stdout);
  expect(audit).toMatchObject({
    verified: true,
    step: "write",
    model: "model-1",
    prompt: { source: "plan", text: "Write for the goal" },
  });
  expect(JSON.parse((await colleague("audit", run.plan_hash)).stdout).tasks).toEqual([run.task]);
  expect(JSON.parse((await colleague("audit", run.task.slice(0, 8))).stdout).verified).toBe(true);
});

test.each([
  [
    "plan",
    (name) => name.startsWith("plan-"),
    (text) => text.replace("the goal", "another goal"),
    /does not match its hash/,
  ],
  ["record", (name) => name === "record.json", (text) => text.slice(0, 50), /is damaged/],
  [
    "date",
    (name) => name === "record.json",
    (text) => text.replace(/"finished": ?\d+/, '"finished":9e15'),
    /is damaged/,
  ],
])("a published %s that was changed is refused", async (_, isIt, edit, reason) => {
  const { project, run } = await twoSteps();
  project.git("merge", "--quiet", run.branch);
  pushMain(project);
  const { ref } = await project.json(["publish", "last"]);
  project.git("switch", "--quiet", "--detach", ref);
  const file = project.tree(ref).find(isIt);
  project.commit({ [file]: edit(project.read(file)) });
  project.git("push", "--quiet", "origin", `HEAD:${ref}`);
  const { code, stdout, stderr } = await colleagueOf(project)("audit", "HEAD", "--fetch");
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(reason);
});

test("a stored plan that was changed is refused", async () => {
  const { project, run } = await twoSteps();
  const blob = join(project.dataDir, "store/blobs", run.plan_hash.slice(7));
  project.write(blob, project.read(blob).replace("the goal", "another goal"));
  const { code, stderr } = await project.horde("audit", run.branch);
  expect([code, /does not match its hash/.test(stderr)]).toEqual([1, true]);
});

test("the record outlives the task's branch and refs", async () => {
  const { project, run } = await twoSteps();
  project.git("merge", "--quiet", "--squash", run.branch);
  project.git("commit", "--quiet", "--message", "Add things");
  for (const ref of project
    .git("for-each-ref", "--format=%(refname)", "refs/horde", "refs/heads/horde")
    .split("\n"))
    project.git("update-ref", "-d", ref);
  for (const pool of readdirSync(join(project.dataDir, "worktrees")))
    rmSync(join(project.dataDir, "worktrees", pool), { recursive: true });
  project.git("worktree", "prune");
  project.git("gc", "--quiet", "--prune=now");
  expect((await project.json(["audit", "list.txt:22"])).step).toBe("append");
});

test("drift names the templates that changed, and no others", async () => {
  const project = new Project();
  project.template("inner", [simulated("a")]);
  const run = await project.run([{ id: "sub", template: "inner" }]);
  const drift = async () => (await project.json(["audit", run.task])).drift;
  project.write(".horde/templates/inner.toml", `# a comment\n${project.read(".horde/templates/inner.toml")}`);
  expect(await drift()).toEqual([]);
  project.template("flow", [simulated("alone")]);
  expect(await drift()).toEqual(["flow"]);
  rmSync(project.path(".horde/templates/inner.toml"));
  expect(await drift()).toEqual(["flow", "inner"]);
});

test.each([
  ["HEAD"],
  ["README.md:1"],
  ["README.md:99"],
  ["nope.txt:1"],
  [`sha256:${"a".repeat(64)}`],
  ["deadbeef"],
])("%s is unknown: exit 1 with a hint", async (target) => {
  expect(await new Project().horde("audit", target)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*\n {2}hint: /),
  });
});

test("a statement names the result, the plan, the templates and each step's commit", async () => {
  const { project, run } = await twoSteps();
  const { subject, predicate } = await project.json(["audit", "last", "--attest"]);
  expect(subject).toEqual([{ name: run.branch, digest: { gitCommit: run.integrated_head } }]);
  expect(predicate.buildDefinition.resolvedDependencies.map(({ name }) => name)).toEqual([
    "base",
    "plan",
    "template flow@1",
  ]);
  expect(predicate.runDetails.byproducts.map(({ digest }) => digest.gitCommit)).toEqual(
    project.git("rev-list", "--reverse", `HEAD..${run.branch}`).split("\n"),
  );
});

test("the record keeps --unlocked", async () => {
  const project = new Project();
  project.template("flow", [simulated("a")]);
  await project.json(["lock"]);
  project.template("flow", [simulated("b")]);
  for (const args of [
    ["run", "flow"],
    ["submit", "--template", "flow"],
  ])
    expect((await project.horde(...args)).code).toBe(1);
  expect(await project.json(["list"])).toEqual([]);
  await project.json(["run", "flow", "--unlocked"]);
  expect((await project.json(["audit", "last"])).unlocked).toBe(true);
  expect((await project.horde("rerun", "last")).code).toBe(1);
});
