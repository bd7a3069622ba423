import { expect, test } from "vitest";
import { writeFiles } from "../agents/attempt.js";
import { CLIS, createWorld, KEY, PASS } from "./world.js";

const { runs, completes } = CLIS.codex;

test("with no auth settings it uses the provider and model of the user's config", async () => {
  const world = await createWorld("codex");
  const config = `${world.read("home/.codex/config.toml")}
model = "users-model"
model_provider = "own"
model_providers.own = { name = "own", base_url = "${world.url}/v1", env_key = "OPENAI_API_KEY" }`;
  const CODEX_HOME = writeFiles(`${world.root}/codex`, { "config.toml": config });
  world.script(completes(PASS));
  const reply = await world.run({
    executor: { base_url: undefined, api_key_env: undefined },
    hostEnv: { CODEX_HOME, OPENAI_API_KEY: KEY },
  });
  expect([reply.error, reply.model]).toEqual([undefined, "users-model"]);
});

test("in api mode without a base_url, the key reaches the built-in provider", async () => {
  const world = await createWorld("codex");
  world.script(completes(PASS));
  const args = ["-c", `openai_base_url="${world.url}/v1"`];
  expect((await world.run({ executor: { base_url: undefined, args } })).error).toBeUndefined();
});

test.each([true, false])("with network = %s, commands reach the mock or not", async (network) => {
  const world = await createWorld("codex");
  const reach = `${process.execPath} -e 'fetch("${world.url}/health")' && touch reached`;
  world.script(runs(`touch tried; ${reach}`), completes(PASS));
  await world.run({ executor: { network } });
  expect(world.read("worktree/tried")).toBe("");
  expect(world.read("worktree/reached")).toBe(network ? "" : undefined);
});

test("in login mode it signs in as `codex login` saved, also at a base_url", async () => {
  const world = await createWorld("codex");
  writeFiles(world.home, { ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: KEY }) });
  world.script(completes(PASS));
  const hostEnv = { CODEX_API_KEY: "dummy-that-would-be-rejected" };
  expect((await world.run({ executor: { auth_mode: "login" }, hostEnv })).error).toBeUndefined();
});
