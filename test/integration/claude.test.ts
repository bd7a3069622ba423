import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../agents/attempt.js";
import { CLIS, calls, createWorld, KEY, PASS } from "./world.js";

const { runs, completes } = CLIS.claude;
const UNSET = { base_url: undefined, api_key_env: undefined };

test("with no auth settings it takes key and endpoint from the shell; with a login, not the key", async () => {
  const world = await createWorld("claude");
  const hostEnv = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: world.url };
  world.script(completes(PASS));
  expect((await world.run({ executor: UNSET, hostEnv })).error).toBeUndefined();
  const reply = await world.run({ executor: { ...UNSET, auth_mode: "login" }, hostEnv });
  expect(reply.error).toMatch(/Not logged in.*claude auth login/);
});

test("the user's own settings apply, but do not redirect a configured base_url", async () => {
  const world = await createWorld("claude");
  const env = { ANTHROPIC_BASE_URL: `${world.url}/elsewhere`, ANTHROPIC_AUTH_TOKEN: "dummy-for-elsewhere" };
  writeFiles(world.home, { ".claude/settings.json": JSON.stringify({ model: "users-model", env }) });
  world.script(completes(PASS));
  const reply = await world.run();
  expect([reply.error, reply.model]).toEqual([undefined, "users-model"]);
});

test("apply_patch alone is enough to edit a file, and offers no shell", async () => {
  const world = await createWorld("claude");
  const file_path = join(world.cwd, "README.md");
  const edit = calls("Edit", { file_path, old_string: "project", new_string: "change" });
  world.script(calls("Read", { file_path }), edit, completes(PASS));
  await world.run({ tools: ["apply_patch"] });
  expect(world.read("worktree/README.md")).toBe("A change.\n");
  expect(world.requests[0].tools.map((tool) => tool.function.name)).not.toContain("Bash");
});

test("sends a completion of the wrong type back to the model", async () => {
  const world = await createWorld("claude");
  world.script(completes({ ...PASS, files: "a" }), completes({ ...PASS, files: ["a"] }));
  const reply = await world.run({ outputTypes: { files: "array" } });
  expect(JSON.parse(reply.text).files).toEqual(["a"]);
});

test("stops at max_api_cost_usd and reports what was spent", async () => {
  const world = await createWorld("claude");
  world.script(runs("true"));
  const reply = await world.run({ executor: { max_api_cost_usd: 0.002 } });
  expect(reply.error).toContain("raise max_api_cost_usd");
  expect(reply.usage.cost_usd).toBeGreaterThanOrEqual(0.002);
});
