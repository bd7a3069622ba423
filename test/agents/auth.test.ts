import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/registry.js";
import { replay } from "./scripted-cli.js";

const hostEnv = {
  ANTHROPIC_API_KEY: "secret-anthropic",
  ANTHROPIC_AUTH_TOKEN: "secret-bearer",
  CLAUDE_CODE_OAUTH_TOKEN: "secret-oauth",
  OPENAI_API_KEY: "secret-openai",
  MY_KEY: "secret-mine",
};

test.each([
  [{ kind: "claude" }, ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"]],
  [{ kind: "claude", auth_mode: "login" }, ["CLAUDE_CODE_OAUTH_TOKEN"]],
  [{ kind: "claude", auth_mode: "api" }, ["ANTHROPIC_API_KEY"]],
  [{ kind: "claude", api_key_env: "MY_KEY" }, ["ANTHROPIC_API_KEY"]],
  [{ kind: "codex" }, ["OPENAI_API_KEY"]],
  [{ kind: "codex", auth_mode: "login" }, []],
  [{ kind: "codex", base_url: "http://127.0.0.1:1/v1" }, ["CODEX_API_KEY"]],
])("%j gives the CLI %j, masked, and nothing secret in argv", async (settings, names) => {
  const { log } = await replay(settings, [], 'env >&2; echo "argv: $*" >&2', {
    hostEnv,
    prompt: "the-prompt",
  });
  expect(log.match(/^\w+(?==\*\*\*$)/gm)?.sort() ?? []).toEqual(names);
  expect(log).not.toMatch(/secret-|the-prompt|argv: .*\*\*\*/);
});

test.each([
  [{ kind: "claude", auth_mode: "api" }, "ANTHROPIC_API_KEY, which is not set"],
  [{ kind: "codex", base_url: "http://127.0.0.1:1" }, "OPENAI_API_KEY, which is not set"],
  [{ kind: "codex", max_api_cost_usd: 1 }, "cannot enforce"],
])("%j is refused before a task starts", (executor, message) => {
  expect(AGENTS[executor.kind].unmet(executor, {}).message).toContain(message);
});

test.each([
  { kind: "claude", max_api_cost_usd: 1 },
  { kind: "codex" },
  { kind: "codex", api_key_env: "MY_KEY" },
])("%j is not refused", (executor) => {
  expect(AGENTS[executor.kind].unmet(executor, { MY_KEY: "set" })).toBeUndefined();
});
