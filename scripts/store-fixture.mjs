// Writes fixtures/stores/format-N with the built command. Run it once for each new format, and never change an older one.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";

const CHECKOUT = join(import.meta.dirname, "..");
/** The store keeps paths, so this one says nothing about whoever ran the script. */
const ROOT = "/tmp/horde-fixture";
const [repo, data] = ["repo", "data"].map((name) => join(ROOT, name));
const env = { PATH: process.env.PATH, HOME: ROOT, HORDE_DATA_DIR: data, USER: "fixture" };

const template = (name, steps) =>
  `name = "${name}"\nversion = "1"\nsteps = [\n${steps.map((step) => `  { ${step} },\n`).join("")}]\n`;
const shell = (id, script, more = "") =>
  `id = "${id}", kind = "command", command = ["sh", "-c", "${script}"]${more && `, ${more}`}`;

const FILES = {
  "../.gitconfig": "[user]\nname = fixture\nemail = fixture@example.invalid\n",
  "../.config/horde/config.toml":
    '[providers.default]\nkind = "simulated"\n[tools.echo]\ncommand = ["cat"]\n',
  ".horde/templates/succeeds.toml": template("succeeds", [
    'id = "think", instructions = "{{task}}", session = "s"',
    shell("each", "echo {{item}} > {{item}}", 'scope = ["{{item}}"], for_each = { over = ["a", "b"] }'),
    shell(
      "large",
      "seq 2000",
      'needs = ["each"], artifacts = ["a"], loop = { until = "iteration == 2", max = 3 }',
    ),
  ]),
  ".horde/templates/fails.toml": template("fails", [
    shell("made", "true", 'compensate = ["true"]'),
    shell("breaks", "echo unmerged > f; false", 'needs = ["made"], scope = ["f"], attempts = 2'),
  ]),
  ".horde/templates/waits.toml": template("waits", [
    'id = "gate", kind = "approval", instructions = "Go on?"',
  ]),
  ".horde/templates/dies.toml": template("dies", [
    shell("first", "echo x >> first", 'scope = ["first"]'),
    shell(
      "second",
      "test $HORDE_ATTEMPT = 2 || kill -9 $PPID; echo x >> second",
      'needs = ["first"], scope = ["second"]',
    ),
  ]),
  "flow.yaml": `steps:
  - { id: call, type: tool, tool: echo, args: { n: "{{ input.n | tojson }}" }, idempotency_key: once, output_key: got }
  - { id: again, type: condition, when: "{{ got.n != 1 }}", then: call }
`,
};

const git = (...args) => execFileSync("git", args, { cwd: repo, env, stdio: "pipe" });
const horde = (...args) =>
  spawnSync(process.execPath, [join(CHECKOUT, "dist/cli/horde.cjs"), ...args], {
    cwd: repo,
    env,
    encoding: "utf8",
  }).stdout;

if (existsSync(ROOT)) throw new Error(`${ROOT} is in the way; remove it`);
process.on("exit", () => rmSync(ROOT, { recursive: true, force: true }));
for (const [name, content] of Object.entries(FILES)) {
  mkdirSync(dirname(join(repo, name)), { recursive: true });
  writeFileSync(join(repo, name), content);
}
git("init", "--initial-branch=main");
git("add", "--all");
git("commit", "--message", "Start");
for (const name of ["succeeds", "fails", "waits"]) horde("run", name, "--objective", "Try it");
horde("run", "flow.yaml", "--args", '{"n": 1}');
horde("run", "dies");

const views = JSON.parse(horde("list")).flatMap(({ id }) =>
  ["summary", "inspect", "events", "plan"].map((command) => [command, id]),
);
const answers = views.map((args) => ({ args, answer: JSON.parse(horde(...args)) }));
const database = new Database(join(data, "store/horde.db"));
const folder = join(
  CHECKOUT,
  "fixtures/stores",
  `format-${database.pragma("user_version", { simple: true })}`,
);
database.close();
if (existsSync(folder)) throw new Error(`${folder} is there already, and must stay as it is`);
cpSync(join(data, "store"), join(folder, "store"), { recursive: true });
git("bundle", "create", join(folder, "repo.bundle"), "--branches", "--glob=refs/horde");
writeFileSync(
  join(folder, "answers.json"),
  `[\n${answers.map((each) => JSON.stringify(each)).join(",\n")}\n]\n`,
);
