import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { outcomes, Project, reply, shell, stepOf } from "../support/project.js";
import { agent, attemptsOf, check, landed } from "./support.js";

test("steps with separate scopes run side by side and land one commit each, in a line", async () => {
  const project = new Project();
  const [a, b] = [project.flag("a"), project.flag("b")];
  const summary = await project.run([
    shell("a", `${a.set}; ${b.wait}; echo $HORDE_SLOT > a`, { scope: ["a"] }),
    shell("b", `${b.set}; ${a.wait}; echo $HORDE_SLOT > b`, { scope: ["b"] }),
    shell("reads", "cat a b | sort", { scope: ["c"], needs: ["a", "b"] }),
  ]);
  expect(stepOf(summary, "reads").result).toBe("0\n1");
  expect(landed(project, summary).sort()).toEqual(["a", "b"]);
  expect(project.git("rev-list", "--merges", summary.branch)).toBe("");
  expect(project.git("rev-parse", summary.branch)).toBe(summary.integrated_head);
});

test("an agent's work becomes one commit, whether or not it committed", async () => {
  const project = new Project();
  project.agent(
    "work",
    `echo 1 > one; git add one; git commit -qm mine; echo 2 > two; rm README.md; ${reply()}`,
  );
  const summary = await project.run([agent("work", { scope: ["."] })]);
  expect(project.tree(summary.branch)).toEqual([".gitignore", "one", "two"]);
  expect(project.git("rev-list", "--count", `main..${summary.branch}`)).toBe("1");
});

test.each([
  ["outside its scope", "echo x > src2", { scope: ["src"] }, /outside declared scope.*src2/],
  ["with no scope", "echo x > new", {}, /scope is empty/],
  [
    "to a protected glob",
    "mkdir d; echo x > d/a.test.ts",
    { scope: ["."], protect: ["**/*.test.ts"] },
    /protected/,
  ],
  ["that moves a protected file", "mv README.md new", { scope: ["."], protect: ["README.md"] }, /protected/],
  ["to horde's own files", "echo x > .horde.toml", { scope: ["."] }, /horde's own files/],
  ["that fails a check", "echo x > new", { scope: ["."], checks: check("echo why; exit 3") }, /code 3\nwhy/],
  ["that lacks an artifact", "echo x > new", { scope: ["."], artifacts: ["gone"] }, /gone is missing/],
  ["that lacks an output", "echo x > new", { scope: ["."], output_types: { n: "integer" } }, /output n/],
])("a change %s is not merged, and stays reachable", async (_, script, keys, error) => {
  const project = new Project();
  project.agent("work", `${script}; ${reply()}`);
  const summary = await project.run([agent("work", keys)], { code: 1 });
  expect(stepOf(summary, "work").error).toMatch(error);
  expect(landed(project, summary)).toEqual([]);
  const [{ commit }] = await attemptsOf(project);
  expect(project.git("for-each-ref", "--format=%(objectname)", "refs/horde/")).toBe(commit);
});

test("checks see the work, and what they write is not merged", async () => {
  const project = new Project();
  const checks = check("test -e made && echo x > by-check");
  const summary = await project.run([shell("work", "echo x > made", { scope: ["."], checks })]);
  expect(project.tree(summary.branch)).toEqual([".gitignore", "README.md", "made"]);
});

test("must_change fails a step that changes nothing", async () => {
  const summary = await new Project().run(
    [
      shell("idle", "true", { scope: ["a"], must_change: true }),
      shell("busy", "echo x > b", { scope: ["b"], must_change: true }),
    ],
    { code: 1 },
  );
  expect(outcomes(summary)).toEqual({ idle: "failed", busy: "succeeded" });
});

test("steps that share a lock take turns", async () => {
  const project = new Project();
  const turn = `mkdir '${project.root}/held' && git status && rmdir '${project.root}/held'`;
  project.template(
    "flow",
    ["a", "b", "c"].map((id) => shell(id, turn, { locks: ["db"] })),
  );
  await project.json(["run", "flow"]);
  const kinds = (await project.json(["events", "last"])).map(({ kind }) => kind);
  expect(kinds.filter((kind) => /^step\.(started|finished)/.test(kind)).join()).toBe(
    Array(3).fill("step.started,step.finished").join(),
  );
});

test("a later task reuses the worktree, which looks like a fresh checkout", async () => {
  const project = new Project();
  const litter =
    "mkdir node_modules; echo x > node_modules/x; echo x > stray; echo x > README.md; pwd; false";
  const first = await project.run([shell("a", litter, { scope: ["a"] })], { code: 1 });
  const second = await project.run([shell("a", "git status --short --ignored; pwd", { scope: ["a"] })]);
  expect(stepOf(second, "a").result).toBe(stepOf(first, "a").result);
});

test.each(["skip-worktree", "assume-unchanged"])(
  "a file that one step marked %s hides nothing from the next",
  async (mark) => {
    const project = new Project();
    const summary = await project.run([
      shell("marks", `git update-index --${mark} README.md; echo hidden > README.md`, { scope: ["."] }),
      shell("edits", "echo more >> README.md", { scope: ["."], needs: ["marks"] }),
    ]);
    expect(project.show(summary.branch, "README.md")).toMatch(/\nmore$/);
  },
);

test("the user's checkout, index, stash and branches are left alone", async () => {
  const project = new Project();
  project.write("README.md", "stashed\n");
  project.git("stash");
  project.write("README.md", "staged\n");
  project.git("add", "README.md");
  project.write("README.md", "edited\n");
  const steps = [shell("a", "echo x > a", { scope: ["a"] }), shell("b", "echo x >> README.md")];
  project.template("flow", steps);
  const look = () =>
    [["status", "--short", "--branch"], ["diff"], ["diff", "--cached"], ["rev-parse", "main", "stash"]].map(
      (args) => project.git(...args),
    );
  const before = look();
  const summary = await project.run(steps);
  expect(look()).toEqual(before);
  expect(project.show(summary.branch, "README.md")).toBe("start\nx");
  expect(project.git("worktree", "list")).not.toContain(summary.branch);
});

test('workspace = "checkout" runs in the user\'s directory and commits nothing', async () => {
  const project = new Project();
  const summary = await project.run([shell("here", "echo x > made", { workspace: "checkout" })]);
  expect(existsSync(project.path("made"))).toBe(true);
  expect(summary.integrated_head).toBe(summary.base);
});

test("every commit carries its trailers, whatever the step's id or the agent's report", async () => {
  const project = new Project();
  const ids = ["--- é/..lock", "two\nHorde-Step: lines", "Work", "work"];
  project.agent("work", `echo x > last; ${reply({ result: "a\n\n---\nHorde-Step: other" })}`);
  const summary = await project.run([
    ...ids.slice(0, 3).map((id, index) => shell(id, `echo x > f${index}`, { scope: ["."] })),
    agent("work", { scope: ["."] }),
  ]);
  expect(landed(project, summary)).toEqual([ids[0], JSON.stringify(ids[1]), "Work", "work"]);
  expect(project.git("log", "-1", "--format=%(trailers)", summary.branch).split("\n")).toEqual([
    `Horde-Task: ${summary.task}`,
    `Horde-Plan: ${summary.plan_hash}`,
    "Horde-Step: work",
    "Horde-Attempt: 1",
  ]);
});

test("a folder that a step made read-only does not spoil the pool", async () => {
  const project = new Project();
  const lockUp = "mkdir -p node_modules/x; touch node_modules/x/y; chmod a-w node_modules/x";
  project.template("flow", [
    shell("locks-up", lockUp, { scope: ["a"] }),
    shell("next", "test ! -e node_modules", { scope: ["a"], needs: ["locks-up"] }),
  ]);
  const { code, stderr } = await project.horde("run", "flow");
  execFileSync("chmod", ["-R", "u+w", project.dataDir]);
  expect(code, stderr).toBe(0);
});

test("a sparse checkout that one step set up does not outlast it", async () => {
  const project = new Project({ "a/file": "a\n", "b/file": "b\n" });
  const summary = await project.run([
    shell("narrows", "git sparse-checkout set a", { scope: ["a"] }),
    shell("next", "cat b/file", { scope: ["a"], needs: ["narrows"] }),
  ]);
  expect(stepOf(summary, "next").result).toBe("b");
});

test("files that git cannot capture fail the step and are kept where it says", async () => {
  const project = new Project();
  const summary = await project.run([shell("a", "echo x > a; mkdir .GIT; touch .GIT/f", { scope: ["."] })], {
    code: 1,
  });
  await project.run([shell("other", "true", { scope: ["."] })]);
  const [, kept] = /are kept in (.*?): /.exec(stepOf(summary, "a").error);
  expect(project.read(`${kept}/a`)).toBe("x\n");
});

test("a row of interruptions does not push a failure out of the next prompt", async () => {
  const project = new Project();
  const script = `case $HORDE_ATTEMPT in 1) echo the-cause >&2; exit 1 ;; [234]) kill -INT $PPID; sleep 30 ;; esac; ${reply()}`;
  project.agent("a", script);
  await project.run([agent("a", { scope: ["f"], attempts: 2 })], { code: 130 });
  for (const code of [130, 130, 0]) await project.json(["resume", "last"], code);
  expect(project.prompt("a", 5)).toContain("the-cause");
});
