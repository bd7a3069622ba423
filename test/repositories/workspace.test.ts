import { chmodSync, symlinkSync } from "node:fs";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { agent, attemptsOf, begin, check, kill } from "../run/support.js";
import { outcomes, Project, reply, shell, stepOf, whenFailed } from "../support/project.js";

/** `setup` is a shell script. Each of its runs is noted with the manifest that it saw. */
function projectWith({ setup, ...workspace }: Record<string, unknown>) {
  const project = new Project({ ".gitignore": "node_modules/\n.env*\ndist/\n", "app/package.json": "one\n" });
  const noted = setup && {
    setup: ["sh", "-c", `cat app/package.json >> '${project.root}/setups'; ${setup}`],
  };
  project.write(".horde.toml", stringify({ workspace: { ...workspace, ...(noted as object) } }));
  return Object.assign(project, { setups: () => project.lines("../setups").join(" ") });
}

const INSTALL = "mkdir -p app/node_modules; cp app/package.json app/node_modules/dep";
const chain = (...scripts) =>
  scripts.map((script, at) => shell(`s${at}`, script, { scope: ["."], needs: at > 0 ? [`s${at - 1}`] : [] }));

test("copies are in every workspace, are never committed, and their values are masked", async () => {
  const project = projectWith({ copy: [".env", "local/*.cfg", "absent"] });
  project.write(".env", 'export TOKEN="quoted secret" # note\nMODE=development\n');
  chmodSync(project.write("local/a b.cfg", "//host/:_key = other-secret\r\n"), 0o600);
  project.write(".worktreeinclude", ".env.*\nnotes.txt\n");
  project.write("app/.env.local", "A=1\n");
  project.write("notes.txt", "not ignored, so not included");
  const look =
    "cat .env local/* app/.env.local; test ! -e notes.txt && stat -c %a local/*; git add -f .env local";
  project.agent("own", `${look}; echo x > f; git commit -qm mine; echo spoilt > .env; ${reply()}`);
  project.template("flow", [
    agent("own", { scope: ["f"], instructions: "set up development" }),
    shell("shared", look, { needs: ["own"] }),
  ]);
  const { stdout, stderr } = await project.horde("run", "flow");
  const summary = JSON.parse(stdout);
  expect(stepOf(summary, "shared").result).toBe(
    "export TOKEN=***\nMODE=development\n//host/:_key = ***\r\nA=1\n600",
  );
  expect([project.tree(summary.branch), summary.left_out]).toEqual([
    [".gitignore", "app/package.json", "f"],
    [],
  ]);
  expect([stderr, project.prompt("own")]).toEqual([
    expect.stringContaining('names "absent"'),
    expect.stringContaining("set up development"),
  ]);
  expect(project.read(".env")).toContain("quoted secret");
});

test("nothing is copied from outside the checkout", async () => {
  const project = projectWith({ copy: [".env"] });
  symlinkSync("../home/.gitconfig", project.path(".env"));
  await project.run(chain("test ! -e .env"));
  expect(
    (await projectWith({ copy: ["../home/.gitconfig"] }).run(chain("true"), { code: 2 })).diagnostics,
  ).toHaveLength(1);
});

test("a resume copies a file that was corrected meanwhile", async () => {
  const project = projectWith({ copy: [".env"] });
  project.write(".env", "A=bad\n");
  await project.run([shell("a", "grep -q good .env")], { code: 1 });
  project.write(".env", "A=good\n");
  await project.json(["resume", "last"]);
});

test("with keep, the setup runs again only when its inputs change, and then also before checks", async () => {
  const project = projectWith({ setup: INSTALL, keep: ["node_modules"] });
  const steps = chain(
    "mkdir dist; echo x > dist/f",
    "test ! -e dist; echo two > app/package.json",
    "grep -q two app/node_modules/dep",
  );
  await project.run(steps.with(1, { ...steps[1], checks: check("grep -q two app/node_modules/dep") }));
  expect(project.setups()).toBe("one two");
  await project.run(chain("grep -q one app/node_modules/dep"));
  expect(project.setups()).toBe("one two one");
});

test.each([
  ["without keep", { setup: INSTALL }, "true"],
  [
    "if it also makes what is not kept",
    { setup: `${INSTALL}; mkdir -p dist; touch dist/x`, keep: ["node_modules"] },
    "true",
  ],
])("the setup runs for each step %s", async (_, workspace, script) => {
  const project = projectWith(workspace);
  await project.run(chain(script, "test -e app/node_modules/dep"));
  expect(project.setups()).toBe("one one");
});

test("what a failed step installed for its own manifest is not trusted", async () => {
  const project = projectWith({ setup: INSTALL, keep: ["node_modules"] });
  await project.run(chain(`echo two > app/package.json; ${INSTALL}; false`), { code: 1 });
  await project.run(chain("grep -q one app/node_modules/dep"));
});

test("steps that share the workspace share one setup, which follows the branch", async () => {
  const project = projectWith({ setup: INSTALL, setup_inputs: ["app/package.json"] });
  const uses = (id, text, needs = []) => shell(id, `grep -q ${text} app/node_modules/dep`, { needs });
  await project.run([
    uses("a", "one"),
    uses("b", "one"),
    shell("edit", "echo two > app/package.json", { needs: ["a", "b"] }),
    uses("c", "two", ["edit"]),
  ]);
  expect(project.setups()).toBe("one two");
});

test("what the setup writes is no step's change", async () => {
  const project = projectWith({ setup: "echo churn >> app/package.json; mkdir -p gen; echo x > gen/made" });
  const summary = await project.run([
    shell("a", "test -e gen/made && echo x > gen/own", { scope: ["gen/own"] }),
    shell("b", "test -e gen/made", { needs: ["a"] }),
  ]);
  expect([project.git("diff", "--name-only", "main", summary.branch), summary.left_out]).toEqual([
    "gen/own",
    [],
  ]);
});

test.each([
  ["a worktree", agent("work", { scope: ["."], attempts: 3 })],
  ["the shared workspace", shell("work", "true", { attempts: 3 })],
  ["a loop", agent("work", { scope: ["."], loop: { until: "true", max: 3, on_max: "continue" } })],
  ["a for_each", agent("work", { for_each: { over: [1], max_failures: 1 } })],
])("a setup that fails in %s is named, and starts no retry and no repair", async (_, step) => {
  const project = projectWith({ setup: 'echo no network >&2; test -e "$HOME/online"' });
  const summary = await project.run([step, agent("repair", { scope: ["."], ...whenFailed("work") })], {
    code: 1,
  });
  expect(summary.steps.map(({ error }) => error).join()).toMatch(/the workspace setup failed: .*no network/s);
  expect([outcomes(summary).repair, project.calls(), project.setups()]).toEqual(["blocked", [], "one"]);
  project.write("../home/online", "");
  expect(outcomes(await project.json(["resume", "last"])).repair).toBe("not_needed");
});

test("an agent whose own change breaks the setup gets to mend it", async () => {
  const project = projectWith({ setup: "! grep -q broken app/package.json" });
  project.agent(
    "work",
    `test $HORDE_ATTEMPT = 1 && word=broken; echo "mended$word" > app/package.json; ${reply()}`,
  );
  await project.run([agent("work", { scope: ["."], attempts: 2, checks: check("true") })]);
  expect((await attemptsOf(project))[0].error).toContain("setup failed");
});

test("a setup that a kill cut short runs again", async () => {
  const project = projectWith({
    setup: `${INSTALL}; test -e "$HOME/half" || { touch "$HOME/half" "$HOME/../flag-half"; sleep 60; }`,
    keep: ["node_modules"],
  });
  const owner = begin(project, chain("true"));
  await project.flag("half").raised();
  await kill(owner);
  await project.json(["resume", "last"]);
  expect(project.setups()).toBe("one one");
});

test("a copy reaches git neither in a renamed folder nor on a step's own branch", async () => {
  const project = projectWith({ copy: ["app/key"] });
  project.write("app/key", "KEY=a-secret-value\nURL=http://localhost:3000\n");
  const script = "cat app/key; git switch -qc mine; git add -f app; git commit -qm mine; git mv app site";
  const summary = await project.run([shell("a", script, { scope: ["."] })]);
  expect(stepOf(summary, "a").result).toBe("KEY=***\nURL=http://localhost:3000");
  expect(project.tree(summary.branch)).toContain("site/package.json");
  expect(project.git("log", "--glob=refs/*", "--patch")).not.toContain("a-secret-value");
  expect((await project.horde("logs", "last", "a")).stdout).toContain(
    "heads/mine in its own worktree; that is not kept",
  );
});

test("a file of the setup's that a step rewrites is that step's work", async () => {
  const project = projectWith({ setup: "test -e own || echo made > own; date +%N > other" });
  const step = shell("a", "echo mine > own; echo two > app/package.json", {
    scope: ["."],
    checks: check("true"),
  });
  const { branch } = await project.run([step]);
  expect(project.git("diff", "--name-only", "main", branch)).toBe("app/package.json\nown");
});

test("in the shared workspace, the edits of a setup before checks are taken back, and the step's stay unstaged", async () => {
  const project = projectWith({ setup: "echo setup >> .gitignore" });
  const checks = check('test "$(git diff --name-only)" = app/package.json');
  const { branch } = await project.run([shell("a", "echo two > app/package.json", { checks })]);
  expect([project.git("diff", "--name-only", "main", branch), project.setups()]).toEqual([
    "app/package.json",
    "one two",
  ]);
});

test("where the setup is skipped, git is still configured as the setup left it", async () => {
  const project = projectWith({ setup: `${INSTALL}; git config -- by.setup -yes`, keep: ["node_modules"] });
  const summary = await project.run(chain("git config by.step yes", "git config --get-regexp '^by'"));
  expect([stepOf(summary, "s1").result, project.setups()]).toEqual(["by.setup -yes", "one"]);
});
