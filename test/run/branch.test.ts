import { chmodSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Project, reply, shell } from "../support/project.js";
import { agent, attemptsOf, begin, landed } from "./support.js";

/** Runs a task in which the user does `meddle` to its branch while the agent works. */
async function meddledWith(meddle) {
  const project = new Project();
  const [working, go] = [project.flag("working"), project.flag("go")];
  project.agent("work", `echo x > a; ${working.set}; ${go.wait}; ${reply()}`);
  const owner = begin(project, [agent("work", { scope: ["a"] })]);
  await working.raised();
  const branch = project.git("branch", "--list", "--format=%(refname:short)", "horde/*");
  meddle(project, branch);
  go.raise();
  return { project, branch, ...(await owner.ended) };
}

const checkOut = (project, branch) => project.git("switch", "--quiet", branch);

test("a branch that the user checked out does not move, and the work lands once they leave it", async () => {
  const { project, code, stderr } = await meddledWith(checkOut);
  expect([code, stderr]).toEqual([1, expect.stringContaining("git switch --detach")]);
  expect((await project.horde("resume", "last")).stderr).toContain("is checked out");
  expect(project.git("rev-parse", "HEAD")).toBe(project.git("rev-parse", "main"));
  project.git("switch", "--quiet", "main");
  expect(landed(project, await project.json(["resume", "last"]))).toEqual(["work"]);
  expect(project.calls()).toEqual(["work"]);
});

test("a task can be cancelled while its branch is checked out", async () => {
  const { project, branch } = await meddledWith(checkOut);
  expect(await project.json(["cancel", "last"])).toMatchObject({ cancelled: true });
  expect(project.git("rev-parse", branch)).toBe(project.git("rev-parse", "main"));
  const [{ commit }] = await attemptsOf(project);
  expect(project.show(commit, "a")).toBe("x");
});

test("a checkout of the branch that has been deleted is to be pruned", async () => {
  const { project, stderr } = await meddledWith((project, branch) => {
    project.git("worktree", "add", "--quiet", "../look", branch);
    rmSync(project.path("../look"), { recursive: true });
  });
  expect(stderr).toContain("git worktree prune");
  project.git("worktree", "prune");
  expect(landed(project, await project.json(["resume", "last"]))).toEqual(["work"]);
});

test("commits that the user adds during a run are never overwritten", async () => {
  const { project, branch, stderr } = await meddledWith((project, branch) => {
    checkOut(project, branch);
    project.commit({ mine: "x" });
    checkOut(project, "main");
  });
  expect(stderr).toContain("was moved");
  await project.json(["resume", "last"]);
  expect(project.tree(branch)).toEqual([".gitignore", "README.md", "a", "mine"]);
  expect(project.calls()).toEqual(["work"]);
});

async function failedTask() {
  const project = new Project();
  const steps = [shell("a", "echo x > a", { scope: ["a"] }), shell("needs-fix", "cat fix", { needs: ["a"] })];
  return { project, ...(await project.run(steps, { code: 1 })) };
}

test("a resume builds on a fix that the user committed to the branch", async () => {
  const { project, branch } = await failedTask();
  checkOut(project, branch);
  project.commit({ fix: "x" });
  checkOut(project, "main");
  expect((await project.json(["resume", "last"])).integrated_head).toBe(project.git("rev-parse", branch));
});

test("a resume refuses a branch that lost the task's commits, and restores one that was deleted", async () => {
  const { project, branch, integrated_head } = await failedTask();
  project.git("branch", "--force", branch, "main");
  expect((await project.horde("resume", "last")).stderr).toContain(
    `git branch -f ${branch} ${integrated_head}`,
  );
  project.git("branch", "-D", branch);
  await project.json(["resume", "last"], 1);
  expect(project.git("rev-parse", branch)).toBe(integrated_head);
});

test("horde's own git calls skip hooks and signing, ignore GIT_DIR and need no identity", async () => {
  const project = new Project();
  for (const hook of ["pre-commit", "post-checkout", "reference-transaction"])
    chmodSync(
      project.write(`.git/hooks/${hook}`, `#!/bin/sh\necho ${hook} >> '${project.root}/hooks'\n`),
      0o755,
    );
  project.write("../home/.gitconfig", "[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n");
  const env = { GIT_DIR: project.path("../nowhere"), GIT_INDEX_FILE: project.path("../index") };
  const { code, stdout, stderr } = await begin(project, [shell("a", "echo x > a", { scope: ["a"] })], { env })
    .ended;
  expect(code, stderr).toBe(0);
  expect(landed(project, JSON.parse(stdout))).toEqual(["a"]);
  expect(project.lines("../hooks")).toEqual([]);
});
