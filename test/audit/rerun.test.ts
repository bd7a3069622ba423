import { expect, test } from "vitest";
import { Project, reply, shell, stepOf } from "../support/project";

const chain = (keys = {}) => [
  { id: "design", scope: ["design"], instructions: "Design", ...keys.design },
  { id: "build", scope: ["build"], needs: ["design"], instructions: "Build", ...keys.build },
  { id: "review", needs: ["build"], instructions: "Review", ...keys.review },
];

async function ran(steps = chain(), options = {}) {
  const project = new Project();
  project.agent("design", `echo one > design; ${reply()}`);
  project.agent("build", `cat design > build; ${reply()}`);
  const first = await project.run(steps, options);
  const rerun = async (...args) => {
    const before = project.calls().length;
    const summary = await project.json(["rerun", "last", ...args]);
    return {
      summary,
      called: project.calls().slice(before),
      why: (name) => stepOf(summary, name).rerun_reason,
    };
  };
  return { project, first, rerun };
}

test("with nothing changed no agent is called, and the branch is the same and audits", async () => {
  const { project, first, rerun } = await ran();
  project.commit({ later: "the user's\n" });
  await rerun();
  const { summary, called } = await rerun();
  expect([called, summary.base]).toEqual([[], first.base]);
  expect(project.git("rev-parse", `${summary.branch}^{tree}`)).toBe(
    project.git("rev-parse", `${first.branch}^{tree}`),
  );
  const audit = await project.json(["audit", summary.branch, "--prompt"]);
  expect(audit).toMatchObject({
    verified: true,
    task: summary.task,
    step: "build",
    attempts: [{ origin: { task: first.task } }],
  });
  expect(audit.prompt.text).toBe(project.prompt("build"));
  expect((await project.json(["metrics", "last"])).reported_api_cost_usd).toBe(0);
});

test("an edited step that does the same work spares those after it", async () => {
  const { project, rerun } = await ran();
  project.template("flow", chain({ design: { instructions: "Design well" } }));
  const { called, why } = await rerun();
  expect([called, why("design")]).toEqual([["design"], "its instructions changed"]);
});

test("other files from an ancestor reach every step after it, though the results are equal", async () => {
  const { project, rerun } = await ran();
  project.template("flow", chain({ design: { instructions: "Design well" } }));
  project.agent("design", `echo two > design; ${reply()}`);
  const { summary, called, why } = await rerun();
  expect([called, project.show(summary.branch, "build")]).toEqual([["design", "build", "review"], "two"]);
  expect(why("review")).toBe("the steps before it changed files differently");
});

test("another result from a need runs the step again", async () => {
  const project = new Project();
  const steps = [shell("read", `cat ${project.path("../outside")}`), { id: "use", needs: ["read"] }];
  project.write("../outside", "one");
  await project.run(steps);
  expect(stepOf(await project.json(["rerun", "last"]), "use").reused_from).toBeDefined();
  project.write("../outside", "two");
  expect(stepOf(await project.json(["rerun", "last"]), "use").rerun_reason).toBe(
    "the result of read differs",
  );
});

test("another model runs the role's steps again", async () => {
  const { project, rerun } = await ran(chain({ review: { role: "reviewer" } }));
  project.settings({ executors: { reviewer: { model: "other" } } });
  const { called, why } = await rerun();
  expect([called, why("review")]).toEqual([["review"], "its role or settings changed"]);
});

test("--from runs a step and what follows it, and must name a step", async () => {
  const { project, rerun } = await ran();
  expect((await rerun("--from", "build")).called).toEqual(["build", "review"]);
  expect(await project.horde("rerun", "last", "--from", "biuld")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"build"'),
  });
});

test("--failed keeps edited successes under their own hash, and a later rerun still sees the edit", async () => {
  const { project, first, rerun } = await ran([...chain(), shell("test", "false", { needs: ["review"] })], {
    code: 1,
  });
  project.template("flow", [
    ...chain({ build: { instructions: "Build better" } }),
    shell("test", "true", { needs: ["review"] }),
  ]);
  const { summary, called } = await rerun("--failed");
  expect([called, summary.plan_hash === first.plan_hash]).toEqual([[], false]);
  expect(await project.json(["audit", summary.branch])).toMatchObject({
    verified: true,
    step: "build",
    plan_hash: first.plan_hash,
  });
  expect((await rerun()).called).toEqual(["build"]);
});

test("work that no longer fits the branch is done again", async () => {
  const project = new Project();
  const steps = (word) => [
    shell("first", `echo ${word} >> f`, { scope: ["f"] }),
    { id: "second", scope: ["f"] },
  ];
  project.agent("second", `echo second >> f; ${reply()}`);
  await project.run(steps("one"));
  project.template("flow", steps("two"));
  const summary = await project.json(["rerun", "last"]);
  expect([project.show(summary.branch, "f"), stepOf(summary, "second").rerun_reason]).toEqual([
    "two\nsecond",
    "its earlier work conflicts with the branch in f",
  ]);
});

test("overlapping steps are reused in the order in which they worked", async () => {
  const project = new Project();
  const early = project.flag("early");
  project.agent("gate", `${early.wait}; ${reply()}`);
  project.agent("early", `echo early >> f; ${early.set}; ${reply()}`);
  project.agent("late", `echo late >> f; ${reply()}`);
  await project.run([
    { id: "gate" },
    { id: "late", scope: ["f"], needs: ["gate"] },
    shell("slow", "sleep 0.5"),
    { id: "early", scope: ["f"], needs: ["slow"] },
  ]);
  const summary = await project.json(["rerun", "last"]);
  expect([project.calls().length, project.show(summary.branch, "f")]).toEqual([3, "early\nlate"]);
});

test("work that rested on a person's commit is done again", async () => {
  const project = new Project();
  project.agent("needy", `test -e fix && ${reply()}`);
  const first = await project.run([{ id: "needy" }], { code: 1 });
  project.git("switch", "--quiet", first.branch);
  project.commit({ fix: "" });
  project.git("switch", "--quiet", "main");
  await project.json(["resume", "last"]);
  expect((await project.json(["audit", first.branch], 1)).reason).toMatch(
    /no step made it|committed nothing/,
  );
  expect((await project.json(["rerun", "last"], 1)).status).toBe("failed");
});

test("a template given as a file is found again from anywhere, with the old inputs", async () => {
  const project = new Project();
  project.write(
    "flows/own.toml",
    'name = "own"\nversion = "1"\ninputs = ["word"]\n[[steps]]\nid = "say"\nkind = "command"\ncommand = ["echo", "{{word}}"]\n',
  );
  const { task } = await project.json(["run", "flows/own.toml", "--input", "word=007"]);
  const { stdout } = await project.start(["rerun", task], { cwd: project.root }).ended;
  expect(stepOf(JSON.parse(stdout), "say").result).toBe("007");
  expect((await project.json(["audit", task])).drift).toEqual([]);
});
