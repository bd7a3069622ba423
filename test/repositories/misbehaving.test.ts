import { chmodSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, attemptsOf, begin, check } from "../run/support.js";
import { Project, reply, shell, stepOf } from "../support/project.js";

/** A user with a stash, and a branch `other` that parted from `main` over one file. */
function busyProject() {
  const project = new Project();
  project.git("switch", "-qc", "other");
  project.commit({ "README.md": "other\n" });
  project.git("switch", "-q", "main");
  project.commit({ "README.md": "main\n" });
  project.write("README.md", "stashed\n");
  project.git("stash", "-q");
  const look = () => [
    project
      .git("for-each-ref")
      .split("\n")
      .filter((line) => !line.includes("horde/")),
    project.git("stash", "list"),
    readFileSync(project.path(".git/config"), "utf8"),
    project.git("fsck", "--no-dangling", "--no-progress"),
  ];
  return { project, look };
}

const AFTERWARDS =
  'test -z "$(git status --short --ignored; git stash list; git branch --show-current; git config horde.left)" && test "$(cat README.md)" = main';

const HARMLESS = [
  ["pops a stash that it never made", "git stash; git stash pop; git stash drop; git stash clear"],
  ["commits on a branch of the user's", "git switch -q main && git commit -q --allow-empty -m mine"],
  ["deletes and moves branches", "git branch -D other; git branch -f main HEAD~; git tag v1"],
  [
    "changes the configuration",
    "git config horde.left behind; git config core.hooksPath .husky; git remote add x y",
  ],
  [
    "prunes",
    "git branch -D other main; git reflog expire --expire=now --all; git gc -q --prune=now; git prune; git repack -adq",
  ],
  ["amends", "git switch -qc mine; git commit -q --amend -m again"],
  ["merges, and resolves without staging", "git merge other; echo main > README.md"],
  ["starts a bisection", "git bisect start"],
];

test.each(
  HARMLESS.flatMap((row) => [
    [...row, ["f"]],
    [...row, undefined],
  ]),
)("a step that %s (%s; scope %j) harms nobody", async (_, script, scope) => {
  const { project, look } = busyProject();
  const before = look();
  const summary = await project.run([shell("a", `${script}; echo x > f; git add f`, { scope })]);
  expect(project.git("diff", "--name-only", "main", summary.branch)).toBe("f");
  expect(look()).toEqual(before);
  expect(project.git("worktree", "list").match(/\[.*\]/g)).toEqual(["[main]"]);
  await project.run([shell("next", AFTERWARDS, { scope: ["f"] })]);
});

const UNFINISHED = [
  ["git merge other", /unresolved conflicts in README.md/],
  ["git cherry-pick other", /unresolved conflicts/],
  ["git merge other; git commit -qam merged", /unresolved conflicts in README.md/],
  ["git rebase other; git checkout --theirs README.md; git add README.md", /middle of a rebase/],
  ["git switch other", /switched to other/],
  ["git checkout HEAD~", /switched to HEAD~/],
];

test.each(
  UNFINISHED.flatMap((row) => [
    [...row, ["."]],
    [...row, undefined],
  ]),
)("a step that stops after `%s` fails with %s (scope %j)", async (script, error, scope) => {
  const { project, look } = busyProject();
  const before = look();
  const summary = await project.run([shell("a", `${script}; echo x > f; git add f; true`, { scope })], {
    code: 1,
  });
  expect([stepOf(summary, "a").error, summary.integrated_head]).toEqual([
    expect.stringMatching(error),
    summary.base,
  ]);
  expect(project.show((await attemptsOf(project))[0].commit, "f")).toBe("x");
  expect(look()).toEqual(before);
  await project.run([shell("next", AFTERWARDS, { scope: ["f"] })]);
});

test("a retry after a switch starts from the task's own files", async () => {
  const { project } = busyProject();
  project.agent("a", `test $HORDE_ATTEMPT = 2 || git switch -q other; echo x > f; ${reply()}`);
  const summary = await project.run([agent("a", { scope: ["."], attempts: 2 })]);
  expect(project.git("diff", "--name-only", "main", summary.branch)).toBe("f");
});

test("two steps that stash at once each get their own files back", async () => {
  const project = new Project();
  const stashes = (id, other) =>
    shell(
      id,
      `echo ${id} > ${id}; git stash -qu; ${project.flag(id).set}; ${project.flag(other).wait}; git stash pop -q`,
      { scope: [id] },
    );
  const { branch } = await project.run([stashes("a", "b"), stashes("b", "a")]);
  expect([project.show(branch, "a"), project.show(branch, "b")]).toEqual(["a", "b"]);
});

test("work that a step left in a stash or on a branch of its own stays reachable", async () => {
  const project = new Project();
  const script =
    "git switch -qc aside; echo x > f; git add f; git commit -qm f; git checkout -q -; echo y > README.md; git stash -q";
  const { task } = await project.run([shell("a", script, { scope: ["."] })]);
  await project.json(["gc"]);
  project.git("gc", "-q", "--prune=now");
  const kept = `refs/horde/attempts/${task}/a/1.refs`;
  expect([project.show(`${kept}/heads/aside`, "f"), project.show(`${kept}/stash/0`, "README.md")]).toEqual([
    "x",
    "y",
  ]);
  expect((await project.horde("logs", "last", "a")).stdout).toContain(kept);
});

test.each([
  "git init -q lib; echo x > lib/f; git -C lib add f; git -C lib commit -qm f",
  "git init -q lib; echo x > lib/f",
])("a nested repository fails the attempt, and its files go on to the next: %s", async (nests) => {
  const project = new Project();
  project.agent("a", `test $HORDE_ATTEMPT = 2 || { ${nests}; }; ${reply()}`);
  const summary = await project.run([agent("a", { scope: ["lib"], attempts: 2 })]);
  expect([(await attemptsOf(project))[0].error, project.show(summary.branch, "lib/f")]).toEqual([
    expect.stringContaining("nested git repository in lib"),
    "x",
  ]);
});

test("a step sees the user's branches, tags, remotes and excludes", async () => {
  const { project } = busyProject();
  project.git("tag", "-a", "v1", "-m", "v1");
  project.git("remote", "add", "origin", project.repo);
  project.git("fetch", "-q", "origin");
  project.git("remote", "set-head", "origin", "main");
  project.write(".git/info/exclude", "scratch\n");
  const script =
    "touch scratch; git status --short; git describe; git show other:README.md; git remote; git symbolic-ref --short refs/remotes/origin/HEAD";
  expect(stepOf(await project.run([shell("a", script, { scope: ["a"] })]), "a").result).toBe(
    "v1\nother\norigin\norigin/main",
  );
});

test("markers that a retry inherits must go, while those that no merge made may stay", async () => {
  const { project } = busyProject();
  const script =
    "case $HORDE_ATTEMPT in 1) git merge other ;; 3) mv README.md sample; echo both > README.md ;; esac";
  project.agent("a", `${script}; ${reply()}`);
  const { branch } = await project.run([agent("a", { scope: ["."], attempts: 3 })]);
  expect((await attemptsOf(project)).map(({ state }) => state)).toEqual(["failed", "failed", "succeeded"]);
  expect([project.show(branch, "README.md"), project.show(branch, "sample")]).toEqual([
    "both",
    expect.stringContaining("<<<<<<<"),
  ]);
});

test.each([
  ["a rebase of it", shell("a", "git rebase main other; true", { scope: ["."] }), 1],
  ["a check on it", shell("a", "true", { scope: ["."], checks: check("git switch -q other") }), 0],
])("after %s, the user can check out their branch", async (_, step, code) => {
  const { project } = busyProject();
  await project.run([step], { code });
  project.git("switch", "-q", "other");
  expect(project.read("README.md")).toBe("other\n");
});

test.each(["f", undefined])(
  "a visit to a shallow fetch leaves the user's repository sound (scope %j)",
  async (path) => {
    const { project, look } = busyProject();
    project.git("clone", "-q", ".", "../up");
    for (const message of ["one", "two"])
      project.git("-C", "../up", "commit", "-q", "--allow-empty", "-m", message);
    const before = look();
    const visit = `git fetch -q --depth=1 'file://${project.root}/up' && git checkout -q FETCH_HEAD && git checkout -q -`;
    await project.run([shell("a", visit, { scope: path && [path] })]);
    expect(look()).toEqual(before);
  },
);

test.each([
  ["removed .git", "echo x > f; rm .git", "f"],
  ["switched away", "git switch -q other", ""],
])("an agent that had %s when it was interrupted hands on only what is work", async (_, script, changed) => {
  const { project } = busyProject();
  const reached = project.flag("reached");
  project.agent("a", `test $HORDE_ATTEMPT = 2 || { ${script}; ${reached.set}; sleep 60; }; ${reply()}`);
  const owner = begin(project, [agent("a", { scope: ["."] })]);
  await reached.raised();
  owner.child.kill("SIGINT");
  await owner.ended;
  const { branch } = await project.json(["resume", "last"]);
  expect(project.git("diff", "--name-only", "main", branch)).toBe(changed);
});

test("after a resume the shared workspace has the user's new refs, and still its own", async () => {
  const project = new Project();
  const steps = [shell("a", "git tag own"), shell("b", "git rev-parse own v1 --", { needs: ["a"] })];
  await project.run(steps, { code: 1 });
  project.git("tag", "v1");
  expect((await project.json(["resume", "last"])).status).toBe("succeeded");
});

test("a step can push to a relative remote, through a hook that reads a file beside it", async () => {
  const project = new Project();
  project.git("init", "-q", "--bare", "../my origin.git");
  project.git("remote", "add", "origin", "../my origin.git");
  project.write(".git/hooks/shared.sh", "echo hooked");
  chmodSync(project.write(".git/hooks/pre-push", '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\n'), 0o755);
  const summary = await project.run([shell("a", "git push -q origin HEAD:refs/heads/x")]);
  expect([stepOf(summary, "a").result, project.git("-C", "../my origin.git", "rev-parse", "x")]).toEqual([
    "hooked",
    summary.base,
  ]);
});
