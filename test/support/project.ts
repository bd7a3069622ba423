import { execFileSync, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stringify } from "smol-toml";
import { expect, onTestFinished, vi } from "vitest";

export const BIN = resolve(import.meta.dirname, "../../dist/cli/horde.cjs");

export const shell = (id, script, keys = {}) => ({
  id,
  kind: "command",
  command: ["sh", "-c", script],
  ...keys,
});
export const simulated = (id, keys = {}) => ({ id, kind: "simulated", ...keys });
export const whenFailed = (step) => ({ needs: [step], when: { step, status: "failed" } });

/** A shell line with which a scripted agent ends. */
export const reply = (fields = {}) =>
  `printf %s '${JSON.stringify({ result: "done", accepted: true, ...fields })}'`;

/** Each step's state, or for a skipped one its reason. */
export const outcomes = (summary) =>
  Object.fromEntries(summary.steps.map((step) => [step.name, step.reason ?? step.state]));
export const stepOf = (summary, name) => summary.steps.find((step) => step.name === name);

export const eventually = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

/** Stands in for a model: keeps its prompt, then runs the script that the test gave its step. */
const AGENT = `
cat > "$1/prompts/$HORDE_STEP_ID.$HORDE_ATTEMPT"
echo "$HORDE_STEP_ID" >> "$1/calls"
if [ -e "$1/agents/$HORDE_STEP_ID" ]; then exec sh "$1/agents/$HORDE_STEP_ID"; fi
${reply()}`;

/** A real repository with its own home and data folder, removed when the test ends. */
export class Project {
  root = realpathSync(mkdtempSync(join(tmpdir(), "horde-test-")));
  repo = join(this.root, "repo");
  dataDir = join(this.root, "data");
  env: Record<string, string> = {
    PATH: process.env.PATH!,
    HOME: join(this.root, "home"),
    HORDE_DATA_DIR: this.dataDir,
  };
  #started = new Set<ReturnType<typeof spawn>>();

  constructor(files: Record<string, string> = { "README.md": "start\n", ".gitignore": "node_modules/\n" }) {
    onTestFinished(() => this.#dispose());
    this.write("../home/.gitconfig", "[user]\n\tname = Tester\n\temail = tester@example.invalid\n");
    mkdirSync(join(this.root, "prompts"));
    mkdirSync(this.repo);
    this.git("init", "--quiet", "--initial-branch=main");
    this.commit(files);
    this.settings();
  }

  /** What every operation of the library takes. */
  get place() {
    return { repo: this.repo, env: this.env };
  }

  /** The user's settings. The default provider is the scripted agent. */
  settings({ providers = {}, ...keys }: Record<string, unknown> = {}) {
    const scripted = { kind: "command", program: "sh", args: ["-c", AGENT, "agent", this.root] };
    this.write(
      "../home/.config/horde/config.toml",
      stringify({ ...keys, providers: { default: scripted, ...(providers as object) } }),
    );
  }

  agent(step, script) {
    this.write(`../agents/${step}`, script);
  }

  /** The steps whose agent was called, in order. */
  calls() {
    return this.lines("../calls");
  }

  prompt(step, attempt = 1) {
    return this.read(`../prompts/${step}.${attempt}`);
  }

  path(file) {
    return resolve(this.repo, file);
  }

  write(file, content) {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content);
    return this.path(file);
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  lines(file) {
    return existsSync(this.path(file)) ? this.read(file).split("\n").slice(0, -1) : [];
  }

  template(name, steps, keys = {}) {
    return this.write(`.horde/templates/${name}.toml`, stringify({ name, version: "1", ...keys, steps }));
  }

  git(...args) {
    return execFileSync("git", args, {
      cwd: this.repo,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  commit(files: Record<string, string>) {
    for (const [file, content] of Object.entries(files)) this.write(file, content);
    this.git("add", "--", ...Object.keys(files));
    this.git("commit", "--quiet", "--message", "by the user");
  }

  show(revision, file) {
    return this.git("show", `${revision}:${file}`);
  }

  tree(revision) {
    return this.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0").filter(Boolean);
  }

  /** A meeting point between a test and its steps, so that nobody waits on the clock. */
  flag(name) {
    const file = join(this.root, `flag-${name}`);
    return {
      /** Shell lines. */
      set: `: > '${file}'`,
      test: `test -e '${file}'`,
      wait: `for _ in $(seq 1500); do test -e '${file}' && break; sleep 0.02; done; test -e '${file}' || exit 97`,
      raise: () => writeFileSync(file, ""),
      raised: () => eventually(() => existsSync(file)),
    };
  }

  start(args, { env = {}, cwd = this.repo } = {}) {
    const child = spawn(process.execPath, [BIN, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#started.add(child);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((done) => {
      child.on("close", (code) => done({ code, ...output }));
    });
    return { child, output, ended };
  }

  horde(...args) {
    return this.start(args).ended;
  }

  /** The command's JSON, once it has exited with `code`. */
  async json(args, code = 0) {
    const result = await this.horde(...args);
    expect(result.code, result.stderr).toBe(code);
    return JSON.parse(result.stdout);
  }

  /** Runs the steps as the template `flow`. */
  run(steps, { code = 0, top = {}, args = [] as string[] } = {}) {
    this.template("flow", steps, top);
    return this.json(["run", "flow", "--objective", "the goal", ...args], code);
  }

  async #dispose() {
    const running = [...this.#started].filter(
      (child) => child.exitCode === null && child.signalCode === null,
    );
    await Promise.all(running.map((child) => new Promise((done) => child.once("exit", done).kill())));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
