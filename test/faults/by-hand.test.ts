/** What a user may do to horde's folders and to the repository, while a task runs and while it is stopped. */
import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, aroundLanding, begin, check, kill, landed } from "../run/support.js";
import { Project, reply, shell } from "../support/project.js";

const RESUME = ["resume", "last"];
const remove = (path) => rmSync(path, { recursive: true, maxRetries: 5 });
const poolOf = ({ dataDir }) => join(dataDir, "worktrees", readdirSync(join(dataDir, "worktrees"))[0]);

/** `hold` is a shell line that waits for `go`, the first time only. */
function holding() {
  const project = new Project();
  const [there, go] = [project.flag("there"), project.flag("go")];
  const hold = `${there.test} || { pwd > '${project.root}/cwd'; ${there.set}; ${go.wait}; }`;
  return { project, there, go, hold, worktree: () => project.read("../cwd").trim() };
}

const FIRST = shell("first", "echo x >> first", { scope: ["first"] });
const second = (hold) =>
  shell("second", `${hold}; echo x >> second`, { scope: ["second"], needs: ["first"] });

async function expectWhole(project, steps) {
  const summary = await project.json(RESUME);
  expect(landed(project, summary)).toEqual(steps);
  project.git("fsck", "--no-dangling");
  return summary;
}

test("a worktree that is deleted under a step fails only that attempt, and says so", async () => {
  const { project, there, go, hold, worktree } = holding();
  const owner = begin(project, [FIRST, second(hold)]);
  await there.raised();
  remove(worktree());
  project.git("worktree", "prune");
  go.raise();
  expect((await owner.ended).stdout).toContain("working directory was removed");
  await expectWhole(project, ["first", "second"]);
});

test("a worktree that is deleted under its checks costs no second call of the agent", async () => {
  const { project, there, go, hold, worktree } = holding();
  project.agent("work", `echo paid > a; ${reply()}`);
  const owner = begin(project, [agent("work", { scope: ["a"], checks: check(`${hold}; test -e a`) })]);
  await there.raised();
  remove(worktree());
  go.raise();
  expect((await owner.ended).stderr).toContain("was deleted");
  await expectWhole(project, ["work"]);
  expect(project.calls()).toEqual(["work"]);
});

test("the shared workspace is made anew if it is deleted between two steps", async () => {
  const { project, there, go, hold } = holding();
  const owner = begin(project, [
    shell("one", `pwd > '${project.root}/shared'`),
    shell("between", hold, { needs: ["one"], scope: ["a"] }),
    shell("two", "test -e README.md", { needs: ["between"] }),
  ]);
  await there.raised();
  remove(project.read("../shared").trim());
  go.raise();
  expect((await owner.ended).code).toBe(0);
});

test("a resume warns that the shared workspace was deleted", async () => {
  const { project, there, hold, worktree } = holding();
  const owner = begin(project, [shell("one", "echo x > README.md"), shell("two", hold, { needs: ["one"] })]);
  await there.raised();
  await kill(owner);
  remove(worktree());
  const { warnings } = await expectWhole(project, ["one"]);
  expect(warnings).toEqual([expect.stringContaining("was deleted")]);
});

test("an answer whose files were captured outlives its worktree and a git gc", async () => {
  const { project, there, hold } = holding();
  project.agent("work", `echo paid > a; ${reply()}`);
  const owner = begin(project, [agent("work", { scope: ["a"], checks: check(`${hold}; test -e a`) })]);
  await there.raised();
  await kill(owner);
  remove(join(project.dataDir, "worktrees"));
  project.git("worktree", "prune");
  project.git("gc", "--prune=now");
  await expectWhole(project, ["work"]);
  expect(project.calls()).toEqual(["work"]);
});

test("unfinished work outlives a `git worktree prune` made while its disk was away", async () => {
  const { project, there, hold } = holding();
  project.agent("work", `${there.test} || echo half > a; ${hold}; echo rest >> a; ${reply()}`);
  const owner = begin(project, [agent("work", { scope: ["a"] })]);
  await there.raised();
  await kill(owner);
  const pool = poolOf(project);
  renameSync(pool, `${pool}.away`);
  project.git("worktree", "prune");
  renameSync(`${pool}.away`, pool);
  const { branch } = await expectWhole(project, ["work"]);
  expect(project.show(branch, "a")).toBe("half\nrest");
});

test("a commit that was about to land outlives `git gc --prune=now`", async () => {
  const project = new Project();
  const [there, never] = [project.flag("there"), project.flag("never")];
  project.agent("work", `echo paid > a; ${reply()}`);
  const env = aroundLanding(project, `${there.set}; ${never.wait}`);
  const owner = begin(project, [agent("work", { scope: ["a"] })], { env });
  await there.raised();
  await kill(owner);
  project.git("gc", "--prune=now");
  await expectWhole(project, ["work"]);
  expect(project.calls()).toEqual(["work"]);
});

test("a commit that waits for its turn to land outlives `git gc --prune=now`", async () => {
  const project = new Project();
  const [there, go] = [project.flag("there"), project.flag("go")];
  const env = aroundLanding(project, `${there.set}; ${go.wait}; move`);
  const late = shell("late", `${there.wait}; echo x > late`, { scope: ["late"] });
  const owner = begin(project, [FIRST, late], { env });
  await there.raised();
  await expect.poll(() => project.git("for-each-ref", "refs/horde"), { timeout: 10_000 }).toContain("/late/");
  project.git("gc", "--prune=now");
  go.raise();
  expect((await owner.ended).code).toBe(0);
  await expectWhole(project, ["first", "late"]);
});

test("the user may delete a branch and prune its commits under a running task", async () => {
  const { project, there, go, hold } = holding();
  project.git("branch", "doomed", project.git("commit-tree", "-m", "doomed", "HEAD^{tree}"));
  const owner = begin(project, [
    FIRST,
    second(`git branch own $(git commit-tree -m own HEAD^{tree}); ${hold}`),
    shell("third", "git log --all && echo x > third", { scope: ["third"], needs: ["second"] }),
  ]);
  await there.raised();
  project.git("branch", "-D", "doomed");
  project.git("worktree", "prune");
  project.git("gc", "--prune=now");
  go.raise();
  const { code, stderr } = await owner.ended;
  expect(code, stderr).toBe(0);
  await expectWhole(project, ["first", "second", "third"]);
});

test.each(["runs", "is stopped"])(
  "if the data folder is deleted while a task %s, its commits stay and the next task runs",
  async (moment) => {
    const { project, there, go, hold } = holding();
    const owner = begin(project, [FIRST, second(hold)]);
    await there.raised();
    const [{ id }] = await project.json(["list"]);
    if (moment === "is stopped") await kill(owner);
    remove(project.dataDir);
    go.raise();
    const { code, stderr } = await owner.ended;
    if (moment === "runs")
      expect([code, stderr]).toEqual([1, expect.stringMatching(/data folder .* deleted/)]);
    expect(project.show(`horde/${id}`, "first")).toBe("x");
    expect((await project.horde("resume", id)).stderr).toContain("no task's id starts with");
    await project.run([FIRST]);
    await project.json(["gc"]);
    expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
  },
);

test("an owner whose lock was deleted gives way to the one that took over", async () => {
  const { project, there, go, hold } = holding();
  const owner = begin(project, [FIRST, second(hold)]);
  await there.raised();
  const [{ id }] = await project.json(["list"]);
  owner.child.kill("SIGSTOP");
  remove(join(project.dataDir, "tasks", id, "owner.lock"));
  const resumed = await project.horde(...RESUME).finally(() => owner.child.kill("SIGCONT"));
  go.raise();
  expect([resumed.code, (await owner.ended).stderr]).toEqual([
    0,
    expect.stringContaining("taken the task over"),
  ]);
  await expectWhole(project, ["first", "second"]);
});
