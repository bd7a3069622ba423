// A whole task in a scratch repository, with a script for an agent. Exits 1 unless it goes as told.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const PACKAGE = join(import.meta.dirname, "..");
const FIXTURES = join(PACKAGE, "fixtures/demo");
const OBJECTIVE = "Add text helpers";

const root = mkdtempSync(join(tmpdir(), "horde-demo-"));
const repo = join(root, "repo");
const env = {
  PATH: [join(root, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter),
  HOME: root,
  HORDE_DATA_DIR: join(root, "data"),
  TERM: process.env.TERM,
  NO_COLOR: process.env.NO_COLOR,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_PAGER: "cat",
};

const read = (program, ...args) => execFileSync(program, args, { cwd: repo, env, encoding: "utf8" });
const ask = (...args) => JSON.parse(read("horde", ...args));

function setUp() {
  for (const folder of ["bin", "meeting", ".config/horde"])
    mkdirSync(join(root, folder), { recursive: true });
  symlinkSync(join(PACKAGE, "dist/cli/horde.cjs"), join(root, "bin/horde"));
  const args = JSON.stringify([join(FIXTURES, "agent.mjs"), join(root, "meeting")]);
  writeFileSync(
    join(root, ".config/horde/config.toml"),
    `[providers.default]\nkind = "command"\nprogram = "node"\nargs = ${args}\n`,
  );
  writeFileSync(join(root, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.invalid\n");
  cpSync(join(FIXTURES, "project"), repo, { recursive: true });
  read("git", "init", "--quiet", "--initial-branch=main");
  read("git", "add", ".");
  read("git", "commit", "--quiet", "--message", "Start");
}

function say(text) {
  console.log(`\n# ${text}`);
}

function type(line) {
  console.log(process.stdout.isTTY && !env.NO_COLOR ? `\x1b[1m$ ${line}\x1b[0m` : `$ ${line}`);
  // Progress goes to stderr; a piped demo should read like one on a terminal.
  const { status } = spawnSync("sh", ["-c", line], { cwd: repo, env, stdio: ["ignore", 1, 1] });
  assert.equal(status, 0, `\`${line}\` failed`);
}

function show() {
  const text = process.stdout.isTTY ? "" : " --format text";

  say("The template `feature` includes `modules`. Together they compile to one plan, named by its hash.");
  type(`horde validate feature --objective "${OBJECTIVE}"${text}`);
  const { plan_hash, pins } = ask("validate", "feature", "--objective", OBJECTIVE);
  assert.deepEqual(Object.keys(pins).sort(), ["feature@1.0.0", "modules@1.0.0"]);

  say("Two agents write side by side, each in its own worktree. The test fails, and `repair` is told why.");
  type(`horde run feature --objective "${OBJECTIVE}"${text}`);
  const { steps, branch } = ask("summary", "last");
  assert.deepEqual(Object.fromEntries(steps.map(({ name, state }) => [name, state])), {
    "write.slug": "succeeded",
    "write.title": "succeeded",
    test: "failed",
    repair: "succeeded",
    verify: "succeeded",
  });

  say("The failure is kept.");
  type("horde logs last test");

  say("The work is on a new branch, one commit per step. Each commit names the plan that made it.");
  type(`git log --format='%h %s%n        %(trailers:key=Horde-Plan,separator=)' main..${branch}`);
  const trailers = read("git", "log", "--format=%(trailers:key=Horde-Plan,valueonly)", `main..${branch}`);
  assert.deepEqual(trailers.split(/\s+/).filter(Boolean), Array(3).fill(plan_hash));
  assert.equal(read("git", "status", "--porcelain"), "", "the checkout was touched");

  say("The hash is the SHA-256 of the stored plan, so anyone can check it.");
  type(`horde plan last | ${process.platform === "darwin" ? "shasum -a 256" : "sha256sum"}`);
  assert.equal(
    `sha256:${createHash("sha256")
      .update(read("horde", "plan", "last"))
      .digest("hex")}`,
    plan_hash,
  );

  say("Months after a merge, even a squash without trailers, a line still leads back to its step and plan.");
  type(`git merge --quiet --squash ${branch} && git commit --quiet --message "Add slug and title"`);
  type(`horde audit src/slug.mjs:1${text}`);
  const audit = ask("audit", "src/slug.mjs:1");
  assert.deepEqual([audit.verified, audit.step, audit.plan_hash], [true, "repair", plan_hash]);

  say("The agent here was a script, and the repository is now removed. The templates are in fixtures/demo.");
}

try {
  setUp();
  show();
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(root, { recursive: true, force: true });
}
