import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { attempt, scratch, writeFiles } from "../agents/attempt.js";
import { pinnedVersion } from "./install.js";
import { withNamespaces } from "./namespaces.js";

export const KEY = "dummy-key-0123456789";
export const TOKEN = "worker-token-9876543210";
export const PASS = { result: "done", accepted: true };

export const calls = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
export const coordinates = (name, input) => calls(`mcp__coordination__${name}`, input);
export const says = (value) => ({ content: typeof value === "string" ? value : JSON.stringify(value) });
export const fails = (status, message) => ({ status, error: { message } });

/** How a model talks to each CLI. */
export const CLIS = {
  claude: {
    version: pinnedVersion("@anthropic-ai/claude-code"),
    runs: (command) => calls("Bash", { command }),
    writes: (file_path) => calls("Write", { file_path, content: "written\n" }),
    completes: (object) => calls("StructuredOutput", object),
  },
  codex: {
    version: pinnedVersion("@openai/codex"),
    runs: (cmd) => calls("exec_command", { cmd }),
    writes: (path) => calls("exec_command", { cmd: `echo written > ${path}` }),
    completes: says,
  },
};

/** The provider's `args` with which a CLI gives up at once. Claude is told by a variable. */
export const NO_RETRIES = {
  claude: [],
  codex: ["request", "stream"].flatMap((what) => ["-c", `model_providers.horde.${what}_max_retries=0`]),
};

const coordination = {
  command: process.execPath,
  args: [join(import.meta.dirname, "echo-server.mjs")],
  env: { HORDE_WORKER_TOKEN: TOKEN },
};

const QUIET_CLAUDE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_ERROR_REPORTING: "1",
  CLAUDE_CODE_MAX_RETRIES: "0",
};
const QUIET_CODEX = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`;

/** A repository with a linked worktree, an empty home, and a scripted model on loopback that wants `KEY`. */
export async function createWorld(kind, files = {}) {
  // Codex's sandbox lets commands write to /tmp, which would hide a missing boundary.
  const root = scratch("/var/tmp");
  const [home, repo, cwd] = ["home", "repo", "worktree"].map((name) => join(root, name));
  writeFiles(home, { ".codex/config.toml": QUIET_CODEX });
  writeFiles(repo, { "README.md": "A project.\n", ...files });
  const env = { PATH: process.env.PATH, HOME: home, TEST_KEY: KEY, ...QUIET_CLAUDE };
  const git = (...args) => execFileSync("git", args, { cwd: repo, env, encoding: "utf8" });
  git("init", "-q");
  git("add", "-A");
  git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start");
  git("worktree", "add", "-q", "--detach", cwd);

  const requests = [];
  let script = [];
  const mock = new LLMock({ port: 0, host: "127.0.0.1", auth: { apiKeys: [KEY] } });
  mock.on({ predicate: () => true }, (request) => {
    const turn = script[Math.min(requests.push(request), script.length) - 1];
    const response = typeof turn === "function" ? turn() : turn;
    return response.error ? response : { usage: { input_tokens: 100, output_tokens: 20 }, ...response };
  });
  await mock.start();
  onTestFinished(() => mock.stop());

  const provider = {
    kind,
    program: join(import.meta.dirname, "node_modules/.bin", kind),
    base_url: `${kind === "codex" ? await withNamespaces(mock.url) : mock.url}/v1`,
    api_key_env: "TEST_KEY",
  };
  return {
    ...{ root, home, repo, cwd, env, git, provider, requests, url: mock.url },
    /** The model's replies, in order. The last one repeats. */
    script(...turns) {
      script = turns;
    },
    run: ({ executor, hostEnv, ...request } = {}) =>
      attempt(
        { ...provider, ...executor },
        { cwd, coordination, hostEnv: { ...env, ...hostEnv }, ...request },
      ),
    /** All that reached the model. */
    sent: () => JSON.stringify(requests),
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined),
  };
}
