import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/registry.js";
import { attempt, scratch, writeFiles } from "./attempt.js";

const shell = (script, settings = {}) => ({
  kind: "command",
  program: "sh",
  args: ["-c", script],
  ...settings,
});

test("sends the guides and then the masked prompt, and records exactly that", async () => {
  const reply = await attempt(shell("cat", { api_key_env: "MY_KEY" }), {
    cwd: writeFiles(scratch(), { "AGENTS.md": "Use tabs." }),
    hostEnv: { MY_KEY: "secret-value" },
    prompt: "Fix secret-value",
  });
  expect(reply.text).toMatch(/^# Repository guides.*Use tabs\..*Fix \*\*\*$/s);
  expect(reply.prompt).toBe(reply.text);
  expect(reply.error).toBeUndefined();
});

test("passes role, model, the step's variables and its own key, but no other key", async () => {
  const script = 'echo "$HORDE_ROLE $HORDE_MODEL $STEP $MY_KEY ${ANTHROPIC_API_KEY-none}"';
  const reply = await attempt(shell(script, { model: "m1", api_key_env: "MY_KEY" }), {
    env: { STEP: "s" },
    hostEnv: { MY_KEY: "secret-value", ANTHROPIC_API_KEY: "another-secret" },
  });
  expect(reply).toMatchObject({ text: "worker m1 s *** none\n", model: "m1" });
  expect(reply.usage).toBeUndefined();
});

test("a non-zero exit is an error that keeps the reply", async () => {
  const reply = await attempt(shell("echo partial; echo broke >&2; exit 3"));
  expect(reply.text).toBe("partial\n");
  expect(reply.error).toMatch(/^sh exited with code 3: .*broke/s);
});

test("a reply past the output limit is an error, but a long stderr is not", async () => {
  expect((await attempt(shell("head -c 9000000 /dev/zero"))).error).toContain("more than 8 MiB");
  expect((await attempt(shell("head -c 9000000 /dev/zero >&2"))).error).toBeUndefined();
});

test("a missing program is named", async () => {
  const reply = await attempt({ kind: "command", program: "no-such-agent" });
  expect(reply.error).toContain("no-such-agent was not found");
});

test.each([
  [{ kind: "command" }, "no program"],
  [shell("", { api_key_env: "MY_KEY" }), "MY_KEY, which is not set"],
  [shell("", { max_api_cost_usd: 1 }), "cannot enforce"],
])("refuses %j before a task starts", (executor, message) => {
  expect(AGENTS.command.unmet(executor, {}).message).toContain(message);
});

test("the simulated agent accepts at no cost", async () => {
  const { text, usage } = await attempt({ kind: "simulated" });
  expect(JSON.parse(text)).toEqual({ result: "simulated executor", accepted: true });
  expect(usage).toEqual({ input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 });
});

test("exit code 75 alone means that the provider is unavailable", async () => {
  expect(await attempt(shell("exit 75"))).toMatchObject({ unavailable: {}, error: "sh exited with code 75" });
  expect((await attempt(shell("echo 429 rate limit; exit 1"))).unavailable).toBeUndefined();
});
