import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Project, reply, shell, stepOf } from "../support/project";

/** Two places that one line of context cannot tell apart. */
const twins = (first = "", second = "") => `admin\n{\n${first}}\nguest\n{\n${second}}\n`;

function squash(project, branch) {
  project.git("merge", "--quiet", "--squash", branch);
  project.git("commit", "--quiet", "--no-edit");
}

test("a line moved to a place that looks the same is not verified", async () => {
  const project = new Project({ rules: twins() });
  const moved = project.write("../rules", twins("allow\n"));
  const run = await project.run([shell("a", `cp ${moved} rules`, { scope: ["rules"] })]);
  project.git("merge", "--quiet", run.branch);
  project.write("rules", twins("", "allow\n"));
  project.git("commit", "--quiet", "--all", "--amend", "--no-edit");
  expect(await project.json(["audit", "HEAD"], 1)).toMatchObject({ verified: false, step: null });
});

test("an ancestor's line in a place that looks the same runs the step again", async () => {
  const project = new Project({ rules: twins() });
  const source = project.write("../rules", twins("allow\n"));
  project.agent("edit", `cp ${source} rules; ${reply()}`);
  await project.run([
    { id: "edit", scope: ["rules"] },
    { id: "review", needs: ["edit"] },
  ]);
  project.write("../rules", twins("", "allow\n"));
  project.template("flow", [
    { id: "edit", scope: ["rules"], instructions: "For guests" },
    { id: "review", needs: ["edit"] },
  ]);
  expect(stepOf(await project.json(["rerun", "last"]), "review").rerun_reason).toMatch(/files differently/);
});

test("a shallow clone says that history is missing, and accuses nobody", async () => {
  const project = new Project();
  const run = await project.run([shell("a", "echo a > a", { scope: ["a"] })]);
  project.git("merge", "--quiet", run.branch);
  project.git("clone", "--quiet", "--depth=1", `file://${project.repo}`, "../clone");
  for (const target of ["HEAD", "README.md:1"]) {
    expect(await project.horde("audit", target, "--repo", project.path("../clone"))).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("git fetch --unshallow"),
    });
  }
});

test("a published check holds no output of another step", async () => {
  const project = new Project();
  project.git("init", "--quiet", "--bare", "../origin.git");
  project.git("remote", "add", "origin", project.path("../origin.git"));
  await project.run([
    shell("read", `cat ${project.write("../outside", "confidential")}`),
    { id: "use", needs: ["read"], checks: [["test", "-n", "${read.result}"]] },
  ]);
  const record = project.show((await project.json(["publish", "last"])).ref, "record.json");
  expect(record).not.toContain("confidential");
  expect(JSON.parse(record).attempts[1].checks).toEqual([
    { command: ["test", "-n", expect.stringContaining("read.result")], exit_code: 0 },
  ]);
});

test("in a squash, a step that renamed a file did not write its lines", async () => {
  const project = new Project();
  const run = await project.run([
    shell("write", "seq 20 > old", { scope: ["."] }),
    shell("rename", "mv old new; echo more >> new", { scope: ["."], needs: ["write"] }),
  ]);
  squash(project, run.branch);
  expect((await project.json(["audit", "new:3"])).step).toBe("write");
  expect((await project.json(["audit", "new:21"])).step).toBe("rename");
});

test("a squash that holds a person's commit says so", async () => {
  const project = new Project();
  const run = await project.run(
    [shell("a", "echo a > a", { scope: ["a"] }), shell("b", "test -e fix", { needs: ["a"] })],
    { code: 1 },
  );
  project.git("switch", "--quiet", run.branch);
  project.commit({ fix: "by hand\n" });
  const byHand = project.git("rev-parse", "HEAD");
  project.git("switch", "--quiet", "main");
  await project.json(["resume", "last"]);
  squash(project, run.branch);
  expect(await project.json(["audit", "HEAD"])).toMatchObject({ manual_commits: [byHand], step: null });
  expect((await project.horde("audit", "HEAD", "--format", "text")).stdout).toMatch(/By hand +[0-9a-f]{12}/);
  expect((await project.horde("audit", "HEAD", "--attest")).stdout).toContain(byHand);
  expect(await project.json(["audit", "a:1"])).toMatchObject({ manual_commits: [], step: "a" });
  expect((await project.json(["audit", "fix:1"], 1)).verified).toBe(false);
});

test("odd files verify from a subfolder, whatever git is set to, and a changed mode does not", async () => {
  const project = new Project({ "sub/keep": "keep\n" });
  const script = String.raw`printf 'a\r\nb' > 'sub/c "r":1'; printf '\0\1\n\377' > bin; ln -s bin link`;
  const run = await project.run([
    shell("odd", script, { scope: ["."] }),
    shell("mode", "chmod +x bin", { scope: ["."], needs: ["odd"] }),
  ]);
  squash(project, run.branch);
  for (const setting of [
    "diff.noprefix=true",
    "diff.algorithm=patience",
    "diff.context=9",
    "color.ui=always",
    "core.quotePath=false",
    "blame.ignoreRevsFile=missing",
  ])
    project.git("config", ...setting.split("="));
  const { stdout, stderr } = await project.start(["audit", 'c "r":1:2'], { cwd: project.path("sub") }).ended;
  expect(JSON.parse(stdout || "{}"), stderr).toMatchObject({ verified: true, step: "odd" });
  project.git("update-index", "--chmod=-x", "bin");
  project.git("commit", "--quiet", "--amend", "--no-edit");
  expect((await project.json(["audit", "HEAD"], 1)).verified).toBe(false);
});

test("an unchanged rerun pays for no inclusion, retry, typed output, artifact or repair", async () => {
  const project = new Project();
  project.template("inner", [
    { id: "make", scope: ["out"], attempts: 2, artifacts: ["out"], output_types: { count: "integer" } },
  ]);
  project.agent("sub.make", `test "$HORDE_ATTEMPT" = 2 || exit 1; echo 1 > out; ${reply({ count: 1 })}`);
  project.agent("repair", `echo 2 > out; ${reply()}`);
  await project.run([
    { id: "sub", template: "inner" },
    shell("test", "echo broken >&2; false", { needs: ["sub"] }),
    { id: "repair", scope: ["out"], needs: ["test"], when: { step: "test", status: "failed" } },
  ]);
  const before = project.calls();
  const { branch } = await project.json(["rerun", "last"]);
  expect([project.calls(), project.show(branch, "out")]).toEqual([before, "2"]);
});

test("a SHA-256 repository is audited and run again", async () => {
  const project = new Project();
  rmSync(project.path(".git"), { recursive: true });
  project.git("init", "--quiet", "--initial-branch=main", "--object-format=sha256");
  project.commit({ "README.md": "start\n" });
  project.agent("a", `echo a > a; ${reply()}`);
  await project.run([{ id: "a", scope: ["a"] }]);
  squash(project, (await project.json(["rerun", "last"])).branch);
  expect(project.calls()).toEqual(["a"]);
  for (const target of ["a:1", project.git("rev-parse", "HEAD")])
    expect(await project.json(["audit", target])).toMatchObject({ verified: true, step: "a" });
});

test("a merge commit is the whole task, and its revert is nobody's", async () => {
  const project = new Project();
  const run = await project.run(["a", "b"].map((id) => shell(id, `echo ${id} > ${id}`, { scope: [id] })));
  project.commit({ later: "later\n" });
  project.git("merge", "--quiet", "--no-edit", run.branch);
  expect(await project.json(["audit", "HEAD"])).toMatchObject({ verified: true, match: "squash" });
  project.git("revert", "--no-edit", "--mainline=1", "HEAD");
  expect(await project.horde("audit", "HEAD")).toMatchObject({ code: 1, stdout: "" });
});

test("a rerun that is killed and resumed still reuses what follows", async () => {
  const project = new Project();
  const [started, go] = [project.flag("started"), project.flag("go")];
  const steps = (script) => [
    { id: "first", scope: ["a"] },
    shell("gate", script, { needs: ["first"] }),
    { id: "second", needs: ["gate"] },
  ];
  project.agent("first", `echo a > a; ${reply()}`);
  await project.run(steps("true"));
  project.template("flow", steps(`${started.set}; ${go.wait}`));
  const { child, ended } = project.start(["rerun", "last"]);
  await started.raised();
  child.kill("SIGKILL");
  go.raise();
  await ended;
  const { branch } = await project.json(["resume", "last"]);
  expect(project.calls()).toEqual(["first", "second"]);
  expect(await project.json(["audit", branch])).toMatchObject({ verified: true, step: "first" });
});

test("a line from steps that shared a workspace names them all, and picks none", async () => {
  const project = new Project({ a: "a\n" });
  const [one, two] = [project.flag("one"), project.flag("two")];
  const run = await project.run([
    shell('é "x"', `echo more >> a; ${one.set}; ${two.wait}`),
    shell("other", `${one.wait}; ${two.set}`),
  ]);
  project.git("merge", "--quiet", run.branch);
  const { step, attempts } = await project.json(["audit", "a:2"]);
  expect([step, attempts.map((each) => each.step)]).toEqual([null, ['é "x"', "other"]]);
  expect((await project.horde("audit", "a:2", "--format", "text")).stdout).toContain("wrote together");
});
