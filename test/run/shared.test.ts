import { expect, test } from "vitest";
import { eventually, outcomes, Project, shell, stepOf, whenFailed } from "../support/project.js";
import { begin, kill, landed } from "./support.js";

test("ignored and new files last, and only tracked, staged and listed files are committed", async () => {
  const project = new Project();
  const make =
    "mkdir node_modules; touch node_modules/x report staged listed; git add staged; echo x >> README.md";
  const summary = await project.run([
    shell("make", make, { artifacts: ["listed"] }),
    shell("scoped", "test ! -e report && echo x > s", { scope: ["s"], needs: ["make"] }),
    shell("use", "test -e node_modules/x -a -e report -a -e s", { needs: ["scoped"] }),
  ]);
  expect(project.tree(summary.branch)).toEqual([".gitignore", "README.md", "listed", "s", "staged"]);
  expect(summary.left_out).toEqual(["report"]);
});

test("the edits of a failed step are committed", async () => {
  const project = new Project();
  const summary = await project.run([shell("edit", "echo tested > README.md; false")], { code: 1 });
  expect(project.show(summary.branch, "README.md")).toBe("tested");
});

test("a step that edited ends with those beside it, in one commit that names them all", async () => {
  const project = new Project();
  const [edited, inside] = [project.flag("edited"), project.flag("inside")];
  const summary = await project.run([
    shell("a", `${inside.wait}; echo x > README.md; ${edited.set}`),
    shell("b", `${inside.set}; ${edited.wait}`),
  ]);
  expect(landed(project, summary).map((steps) => steps.split("+").sort())).toEqual([["a", "b"]]);
});

test("a step that edited nothing does not wait for those beside it", async () => {
  const project = new Project();
  const after = project.flag("after");
  const summary = await project.run([
    shell("slow", after.wait),
    shell("quick", "true"),
    shell("after", after.set, { needs: ["quick"] }),
  ]);
  expect(summary.status).toBe("succeeded");
});

test("must_change fails a step that leaves unchanged while another still runs", async () => {
  const project = new Project();
  const go = project.flag("go");
  const owner = begin(project, [shell("slow", go.wait), shell("idle", "true", { must_change: true })]);
  await eventually(async () => {
    const { stdout } = await project.horde("events", "last");
    return stdout.includes("step.finished");
  });
  go.raise();
  expect(outcomes(JSON.parse((await owner.ended).stdout))).toEqual({ slow: "succeeded", idle: "failed" });
});

test("a step waits while the workspace is busy and behind the head", async () => {
  const project = new Project();
  const [inside, later] = [project.flag("inside"), project.flag("later")];
  const summary = await project.run([
    shell("busy", `${inside.set}; ${later.wait}; test ! -e s`),
    shell("scoped", `${inside.wait}; echo new > s`, { scope: ["s"] }),
    shell("reads", "cat s", { needs: ["scoped"] }),
    shell("later", later.set, { scope: ["t"], needs: ["scoped"] }),
  ]);
  expect(stepOf(summary, "reads").result).toBe("new");
});

test("a protected path fails the step and resets tracked files", async () => {
  const project = new Project();
  project.settings({ protect: ["*.md"] });
  const summary = await project.run([
    shell("edit", "echo x > README.md; echo kept > note"),
    shell("look", "cat README.md note", { needs: ["edit"], when: { step: "edit", status: "failed" } }),
  ]);
  expect(stepOf(summary, "edit").error).toMatch(/protected.*README.md/);
  expect(stepOf(summary, "look").result).toBe("start\nkept");
  expect(landed(project, summary)).toEqual([]);
});

test("a conflict fails the step, keeps its work, and its retry starts from the new head", async () => {
  const project = new Project();
  const [inside, merged] = [project.flag("inside"), project.flag("merged")];
  const summary = await project.run([
    shell("shared", `${inside.set}; ${merged.wait}; echo shared >> README.md`, { attempts: 2 }),
    shell("scoped", `${inside.wait}; echo scoped >> README.md`, { scope: ["README.md"] }),
    shell("signal", merged.set, { scope: ["none"], needs: ["scoped"] }),
  ]);
  expect(project.show(summary.branch, "README.md")).toBe("start\nscoped\nshared");
  expect(project.show(`refs/horde/attempts/${summary.task}/shared/1`, "README.md")).toBe("start\nshared");
});

test("after a kill, its files are still there, although another task ran in between", async () => {
  const project = new Project();
  const [edited, never] = [project.flag("edited"), project.flag("never")];
  const owner = begin(project, [
    shell("install", "mkdir node_modules; echo installed > node_modules/x"),
    shell(
      "edit",
      `${edited.test} && exec cat README.md node_modules/x; echo half > README.md; ${edited.set}; ${never.wait}`,
      {
        needs: ["install"],
      },
    ),
  ]);
  await edited.raised();
  await kill(owner);
  const [{ id }] = await project.json(["list"]);
  await project.run([shell("other", "test ! -e node_modules")]);
  const summary = await project.json(["resume", id]);
  expect(stepOf(summary, "edit").result).toBe("half\ninstalled");
  expect(project.show(summary.branch, "README.md")).toBe("half");
});

test("an artifact behind a link fails its step, and not the engine", async () => {
  const project = new Project();
  project.write("../outside/file", "x");
  const link = shell("link", `ln -s '${project.root}/outside' out`, { artifacts: ["out/file"] });
  const summary = await project.run([link], { code: 1 });
  expect(stepOf(summary, "link").error).toMatch(/leaves the workspace/);
});

test("a folder listed as an artifact does not bring its files onto the branch", async () => {
  const project = new Project();
  const step = shell("dir", "mkdir node_modules; touch node_modules/x", { artifacts: ["node_modules"] });
  const summary = await project.run([step], { code: 1 });
  expect(stepOf(summary, "dir").error).toMatch(/not a file/);
  expect(landed(project, summary)).toEqual([]);
});

test("a step that removes the whole workspace does not stop the task", async () => {
  const project = new Project();
  const summary = await project.run([
    shell("removes", 'rm -rf "$PWD"'),
    shell("next", "cat README.md", whenFailed("removes")),
  ]);
  expect(stepOf(summary, "next").result).toBe("start");
});
