import { expect, test } from "vitest";
import { replay } from "./scripted-cli.js";

const claude = { kind: "claude" };
const PASS = '{"result":"done","accepted":true}';
const init = { type: "system", subtype: "init", model: "m1", claude_code_version: "2.0.1" };
const usage = {
  input_tokens: 10,
  cache_read_input_tokens: 5,
  cache_creation_input_tokens: 2,
  output_tokens: 3,
};
const message = (id, block) => ({ type: "assistant", message: { id, usage, content: [block] } });
const says = (id, text) => message(id, { type: "text", text });
const calls = (id, command) => message(id, { type: "tool_use", name: "Bash", input: { command } });
const result = (fields) => ({ type: "result", subtype: "success", is_error: false, ...fields });
const retry = (attempt, error_status) => ({ type: "system", subtype: "api_retry", attempt, error_status });

test("prefers structured output, and counts cache and every model in the usage", async () => {
  const perModel = { inputTokens: 10, cacheReadInputTokens: 5, cacheCreationInputTokens: 2, outputTokens: 3 };
  const closing = result({
    result: "prose",
    structured_output: JSON.parse(PASS),
    total_cost_usd: 0.5,
    modelUsage: { m1: perModel, m2: perModel },
  });
  expect(await replay(claude, [init, closing])).toMatchObject({
    text: PASS,
    model: "m1",
    cliVersion: "2.0.1",
    usage: { input_tokens: 34, cached_tokens: 10, output_tokens: 6, cost_usd: 0.5 },
  });
});

test("a verdict in text outlives a later remark, but not later work", async () => {
  const closing = result({ result: "As I said." });
  expect((await replay(claude, [says("a", PASS), says("b", "As I said."), closing])).text).toBe(PASS);
  expect((await replay(claude, [says("a", PASS), calls("b", "make"), closing])).text).toBe("As I said.");
});

test("without a closing event it fails, counting each message's tokens once and no cost", async () => {
  const reply = await replay(claude, [
    init,
    says("a", PASS),
    calls("a", "ls"),
    calls("b", "ls"),
    retry(1, 529),
  ]);
  expect(reply.error).toContain("exited without finishing its turn while retrying (529)");
  expect(reply.usage).toEqual({ input_tokens: 34, cached_tokens: 10, output_tokens: 6 });
});

test("an error result fails although the CLI exits 0 and calls it a success", async () => {
  const reply = await replay(claude, [result({ is_error: true, api_error_status: 529, result: "Busy" })]);
  expect(reply.error).toMatch(/Busy \(HTTP 529\); the provider is having trouble/);
  expect(reply.usage).toBeUndefined();
});

test("survives lines that it does not understand", async () => {
  const odd = [
    "Update available",
    "{broken",
    { type: "assistant", message: { content: [null, 1] } },
    { type: "user" },
  ];
  const reply = await replay(claude, [...odd, result({ result: PASS })]);
  expect(reply.error).toBeUndefined();
  expect(reply.log).toContain("Update available");
});

test("a CLI that hangs after its closing event is stopped, and its answer counts", async () => {
  const reply = await replay(claude, [result({ result: PASS })], "sleep 600");
  expect([reply.text, reply.error]).toEqual([PASS, undefined]);
}, 15_000);

test("a rejected key is not retried for minutes", async () => {
  const reply = await replay(claude, [retry(1, 401), retry(2, 401), retry(3, 401)], "sleep 600");
  expect(reply.error).toMatch(/HTTP 401.*claude auth login/);
}, 15_000);

test("a rate limit counts only while it is the provider's latest answer", async () => {
  const limited = { ...retry(1, 429), retry_delay_ms: 7000 };
  const gaveUp = result({ is_error: true, api_error_status: 429 });
  expect((await replay(claude, [limited, gaveUp])).unavailable).toEqual({ retryAfterMs: 7000 });
  expect((await replay(claude, [limited], "exit 1")).unavailable).toEqual({ retryAfterMs: 7000 });
  expect(
    (await replay(claude, [limited, says("a", "429 rate limit")], "exit 1")).unavailable,
  ).toBeUndefined();
  expect((await replay(claude, [limited, result({ result: PASS })])).unavailable).toBeUndefined();
});

test("records each new total once", async () => {
  const totals = [];
  const recordUsage = (total) => totals.push(total.output_tokens);
  await replay(claude, [says("a", "One"), calls("a", "ls"), says("b", "Two")], "", { recordUsage });
  expect(totals).toEqual([3, 6]);
});
