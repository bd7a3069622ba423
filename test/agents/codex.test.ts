import { expect, test } from "vitest";
import { replay } from "./scripted-cli.js";

const codex = { kind: "codex", model: "m1" };
const item = (item) => ({ type: "item.completed", item });
const says = (text) => item({ type: "agent_message", text });
const completed = {
  type: "turn.completed",
  usage: { input_tokens: 9, cached_input_tokens: 4, output_tokens: 2 },
};

test("answers with the last message; retries and warnings are logged but not fatal", async () => {
  const reply = await replay(codex, [
    { type: "thread.started", thread_id: "has-no-session-file" },
    item({ type: "error", message: "unknown model" }),
    { type: "error", message: "Reconnecting... 1/5" },
    says("first"),
    { type: "item.started", item: { type: "command_execution", command: "make" } },
    item({ type: "command_execution", status: "failed", exit_code: 2, aggregated_output: "no rule\n" }),
    item({ type: "file_change", changes: [{ kind: "add", path: "a.txt" }] }),
    says("last"),
    completed,
  ]);
  expect([reply.text, reply.error, reply.model]).toEqual(["last", undefined, "m1"]);
  expect(reply.usage).toEqual({ input_tokens: 9, cached_tokens: 4, output_tokens: 2 });
  expect(reply.log.trimEnd().split("\n")).toEqual([
    "[warning] unknown model",
    "[error] Reconnecting... 1/5",
    "first",
    "[tool] make",
    "[tool error] failed, exit code 2",
    "  no rule",
    "[tool] add a.txt",
    "last",
  ]);
});

test("a message without the closing event is a failure", async () => {
  const reply = await replay(codex, [says('{"accepted":true}')], "echo crashed >&2; exit 1");
  expect(reply.error).toContain("exited with code 1: crashed");
  expect(reply.usage).toBeUndefined();
});

test.each([
  ["unexpected status 401 Unauthorized", "codex login"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "lower concurrency"],
  ["Quota exceeded.", "credit"],
  ["unexpected status 404 Not Found", "model and base_url"],
  ["stream disconnected: error sending request", "check the network"],
])("says what to do about: %s", async (message, advice) => {
  expect((await replay(codex, [{ type: "turn.failed", error: { message } }])).error).toContain(advice);
});

test.each([
  [{ count: "integer" }, true],
  [{ files: "array" }, false],
  [{ detail: "object" }, false],
])("with output types %j, asks for strict output: %s", async (outputTypes, strict) => {
  const { log } = await replay(codex, [completed], 'echo "$*" >&2', { outputTypes });
  expect(log.includes("--output-schema")).toBe(strict);
});
