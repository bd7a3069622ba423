/** A repository with a plan that uses every kind of workspace. The soak shares it, so nothing here needs vitest. */
import { execFile, spawn } from "node:child_process";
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
import { promisify } from "node:util";
import { stringify } from "smol-toml";

const BIN = resolve(import.meta.dirname, "../../dist/cli/horde.cjs");

/** Every script first notes that it ran, and fails unless its workspace has all that it should. */
const BEGIN = `set -e; echo "$HORDE_STEP_ID $HORDE_ATTEMPT" >> "$HOME/runs"
test -s local.env; test -s deps/tool; test -s lib/lib.txt; test "$(cat package.json)" = {}`;
const command = (id, script, keys) => ({
  id,
  kind: "command",
  command: ["sh", "-c", `${BEGIN}; ${script}`],
  ...keys,
});

/** It gets its work right only once its check has failed. */
const AGENT = `${BEGIN}
if test -e "$HOME/refused"; then echo right; else echo wrong; fi > answer
echo '{"result":"done","accepted":true}'`;

/** A scoped command appends, so that work which is applied twice shows. The shared workspace is never rolled back. */
const STEPS = [
  command("build", "mkdir -p out; echo built | tee out/cache > README.md"),
  command("write", "echo {{item}} >> {{item}}", { for_each: { over: ["a", "b"] }, scope: ["{{item}}"] }),
  {
    id: "agent",
    instructions: "answer",
    scope: ["answer"],
    attempts: 2,
    checks: [["sh", "-c", 'echo litter >> litter; grep -q right answer || { : > "$HOME/refused"; false; }']],
  },
  command("gather", "cat out/cache a b answer > all", {
    needs: ["build", "write", "agent"],
    artifacts: ["all"],
  }),
];

/** Neither the copy nor the setup's stamp is ignored, and the setup edits a tracked file. None of that may land. */
const WORKSPACE = {
  copy: ["local.env"],
  setup: ["sh", "-c", "mkdir -p deps; echo tool > deps/tool; echo done > stamp; echo edit >> package.json"],
  keep: ["deps"],
};

export const RUN = ["run", "flow", "--objective", "the goal"];
export const RESUME = ["resume", "last"];

export class Site {
  root = realpathSync(mkdtempSync(join(tmpdir(), "horde-fault-")));
  repo = join(this.root, "disk/repo");
  dataDir = join(this.root, "store/data");
  env = { PATH: process.env.PATH!, HOME: join(this.root, "home"), HORDE_DATA_DIR: this.dataDir };

  /** The user has a submodule, a stash, a second branch, and staged and unstaged edits. */
  async create() {
    const files = {
      "home/.gitconfig": "[user]\nname = Tester\nemail = tester@example.invalid\n",
      "home/.config/horde/config.toml": stringify({
        providers: { default: { kind: "command", program: "sh", args: ["-c", AGENT] } },
      }),
      "disk/repo/.horde.toml": stringify({ workspace: WORKSPACE }),
      "disk/repo/.horde/templates/flow.toml": stringify({ name: "flow", version: "1", steps: STEPS }),
      "disk/repo/.gitignore": "deps/\nout/\n",
      "disk/repo/README.md": "start\n",
      "disk/repo/package.json": "{}\n",
      "disk/repo/lib/lib.txt": "library\n",
    };
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, file)), { recursive: true });
      writeFileSync(join(this.root, file), content);
    }
    await this.shell(`
      start() { git init -q --template= --initial-branch=main; }
      commit() { git add -A; git commit -qm start; }
      (cd lib; start; commit); start; git submodule -q add ./lib lib; commit; git branch other
      echo stashed >> README.md; git stash -q
      echo staged >> README.md; git add README.md; echo unstaged >> README.md; echo KEY=value > local.env`);
    return this;
  }

  async shell(script) {
    const options = { cwd: this.repo, env: { ...this.env, GIT_OPTIONAL_LOCKS: "0" } };
    return (await promisify(execFile)("sh", ["-ec", script], options)).stdout;
  }

  /** `launcher` starts node. */
  horde(args, { launcher = [process.execPath], env = {} } = {}) {
    const child = spawn(launcher[0], [...launcher.slice(1), BIN, ...args], {
      cwd: this.repo,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      // A hang must be reported, and not as one of the injected kills.
      timeout: 120_000,
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
    return new Promise<{ code: number | null; signal: string | null } & typeof output>((done) =>
      child.on("close", (code, signal) => done({ code, signal, ...output })),
    );
  }

  lines(file) {
    const path = resolve(this.root, file);
    return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
