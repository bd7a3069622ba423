import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../../src/process/environment.js";
import { Project } from "../support/project.js";

/** Its PATH holds only git, so that no real agent can be found. */
function machine(settings = "") {
  const project = new Project();
  mkdirSync(project.path("../bin"));
  symlinkSync(findProgram("git", process.env.PATH)!, project.path("../bin/git"));
  project.env.PATH = project.path("../bin");
  project.write("../home/.config/horde/config.toml", settings);
  return project;
}

function standIn(project, name, script = "echo 2.1.0") {
  const record = `echo "$* key=$ANTHROPIC_API_KEY" >> '${project.path("../asked")}'`;
  chmodSync(project.write(`../bin/${name}`, `#!/bin/sh\n${record}\n${script}\n`), 0o755);
}

async function checksOf(project, code) {
  const { ok, checks } = await project.json(["doctor"], code);
  expect(ok).toBe(code === 0);
  expect(checks.filter(({ status, hint }) => /failed|warning/.test(status) && !hint)).toEqual([]);
  return Object.fromEntries(checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`]));
}

test("it asks an agent only for its version, once, and shows no key", async () => {
  const project = machine();
  standIn(project, "claude");
  project.env.ANTHROPIC_API_KEY = "dummy-secret-key";
  const checks = await checksOf(project, 0);
  expect(checks["role worker"]).toMatch(/^ok: claude 2\.1\.0 .*ANTHROPIC_API_KEY is set/);
  expect(checks["role codex"]).toMatch(/^info: not in use/);
  expect(JSON.stringify(checks)).not.toContain("dummy-secret");
  expect(project.lines("../asked")).toEqual(["--version key="]);
  expect(existsSync(project.dataDir)).toBe(false);
});

test("a login that cannot be seen, or a failing --version, is a warning", async () => {
  const project = machine();
  standIn(project, "codex");
  expect((await checksOf(project, 0))["role worker"]).toMatch(/^warning: .*no key or login/);
  project.write("../home/.codex/auth.json", "{}");
  expect((await checksOf(project, 0))["role worker"]).toMatch(/^ok: .*login is stored/);
  standIn(project, "codex", "exit 1");
  expect((await checksOf(project, 0))["role worker"]).toMatch(/^warning: .*--version failed/);
});

test.each<[string, RegExp, (project: Project) => unknown]>([
  [
    "role worker",
    /neither claude nor codex/,
    (project) => project.write("../home/.config/horde/config.toml", ""),
  ],
  [
    "role codex",
    /not found/,
    (project) => project.template("t", [{ id: "a", role: "codex" }], { inputs: ["x"] }),
  ],
  [
    "role worker",
    /MY_KEY, which is not set/,
    (project) => project.settings({ providers: { default: { kind: "claude", api_key_env: "MY_KEY" } } }),
  ],
  ["git", /no commit/, (project) => project.git("update-ref", "-d", "refs/heads/main")],
  ["settings", /concurency/, (project) => project.write(".horde.toml", "concurency = 1")],
  ["data folder", /not a folder/, (project) => project.write("../data", "")],
  ["template t", /t\.toml:\d+/, (project) => project.template("t", [{ id: "a", needs: ["b"] }])],
  ["template local-implementation", /lock file/, (project) => project.write(".horde/templates.lock", "[")],
])("%s fails with %s", async (name, cause, spoil) => {
  const project = machine('[providers.default]\nkind = "simulated"');
  spoil(project);
  const found = (await checksOf(project, 1))[name];
  expect(found).toMatch(/^failed/);
  expect(found).toMatch(cause);
});
