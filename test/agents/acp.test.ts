import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { AGENTS } from "../../src/agents/registry.js";
import { Project } from "../support/project.js";
import { attempt, scratch, writeFiles } from "./attempt.js";

const AGENT = join(import.meta.dirname, "acp-agent.mjs");
const run = (script, request = {}, settings = {}) =>
  attempt(
    { kind: "acp", program: process.execPath, args: [AGENT, JSON.stringify(script)], ...settings },
    request,
  );
const seen = async (...args) => JSON.parse((await run(...args)).text);
const says = (text, messageId) => ({
  sessionUpdate: "agent_message_chunk",
  messageId,
  content: { type: "text", text },
});
const at = (kind, ...paths) => ({ kind, locations: paths.map((path) => ({ path })) });
const [ALLOWED, REFUSED] = ["allow_once", "reject_once"];
const choice = (value) => ({ value, name: value });
const configOptions = [
  {
    id: "m",
    name: "Model",
    category: "model",
    type: "select",
    currentValue: "small",
    options: [{ group: "g", name: "All", options: [choice("small"), choice("large")] }],
  },
];

test("opens a session in the worktree with the coordination server, and sends the recorded prompt", async () => {
  const cwd = writeFiles(scratch(), { "AGENTS.md": "Use tabs." });
  const reply = await run(
    {},
    { cwd, coordination: { command: "/bin/horde", args: ["mcp"], env: { TOKEN: "t" } } },
  );
  expect([reply.error, reply.cliVersion, reply.usage]).toEqual([undefined, "1.2.3", undefined]);
  expect(reply.prompt).toMatch(/Use tabs.*Do the task/s);
  expect(JSON.parse(reply.text)).toMatchObject({
    session: {
      cwd,
      mcpServers: [
        { name: "coordination", command: "/bin/horde", args: ["mcp"], env: [{ name: "TOKEN", value: "t" }] },
      ],
    },
    prompt: [{ type: "text", text: reply.prompt }],
  });
});

test("answers with the last message, and masks a key that spans its chunks", async () => {
  const content = [{ type: "content", content: { type: "text", text: "no rule" } }];
  const updates = [
    says("Let me "),
    says("look."),
    { sessionUpdate: "tool_call", toolCallId: "1", title: "make" },
    { sessionUpdate: "tool_call_update", toolCallId: "1", status: "failed", content },
    says("A remark.", "a"),
    says("Found secret", "b"),
    says("-value", "b"),
  ];
  const reply = await run({ updates }, { hostEnv: { MY_KEY: "secret-value" } }, { api_key_env: "MY_KEY" });
  expect(reply.text).toBe("Found ***");
  expect(reply.log).toBe(
    "A banner that is not JSON\nLet me look.\n[tool] make\n[tool error] no rule\nA remark.\nFound ***\n",
  );
});

test.each([
  [12, 10],
  [16, 14],
])("records usage as it comes; with a total of %i, the input is %i", async (totalTokens, input_tokens) => {
  const recorded = [];
  const update = { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 0.5, currency: "USD" } };
  const usage = { totalTokens, inputTokens: 10, outputTokens: 2, cachedReadTokens: 4 };
  const reply = await run(
    { updates: [update, update], usage },
    { recordUsage: (total) => recorded.push(total) },
  );
  expect(reply.usage).toEqual({ cost_usd: 0.5, input_tokens, output_tokens: 2, cached_tokens: 4 });
  expect(recorded).toEqual([{ cost_usd: 0.5 }, reply.usage]);
});

test("allows what the step's tools cover, and its worker tools", async () => {
  const cases = [
    [at("read", "a"), ALLOWED],
    [{ kind: "think" }, ALLOWED],
    [{ kind: "other", name: "mcp__coordination__claim_paths" }, ALLOWED],
    [{ title: "send_message (coordination MCP Server)" }, ALLOWED],
    [{ kind: "execute", title: "coordination_claim_paths" }, REFUSED],
    [{ kind: "other", name: "mcp__mail__send_message" }, REFUSED],
    ...["search", "edit", "delete", "move", "fetch", "switch_mode"].map((kind) => [at(kind, "a"), REFUSED]),
  ];
  const reply = await run({ asks: cases.map(([call]) => call) }, { tools: ["read_file"] });
  expect(JSON.parse(reply.text).answers).toEqual(cases.map(([, answer]) => answer));
  expect(reply.log).toContain("[denied] A call: the step's tools lack search");
  const asks = [{ kind: "execute" }, { kind: "fetch" }, { kind: "search" }];
  expect((await seen({ asks }, {}, { network: true })).answers).toEqual([ALLOWED, ALLOWED, ALLOWED]);
});

test("allows a change only where the step may write, wherever links lead", async () => {
  const root = writeFiles(scratch(), { "tree/src/a": "", "tree/docs/b": "", "out/c": "" });
  const cwd = join(root, "tree");
  symlinkSync(join(root, "out"), join(cwd, "src/away"));
  symlinkSync("../docs", join(cwd, "src/across"));
  symlinkSync(join(root, "out/missing"), join(cwd, "src/broken"));
  const outside = ["../out/c", "src/away/new", "src/away/../new", "src/new/../away/c", "src/broken"];
  const refused = [
    ...[...outside, "docs/b", "src/across/b", "src/.git/config"].map((path) => at("edit", path)),
    at("move", "src/a", "docs/a"),
    at("read", "src/away/c"),
    { kind: "edit", content: [{ type: "diff", path: "docs/b", newText: "" }] },
    { kind: "edit" },
  ];
  const asks = [at("edit", join(cwd, "src/new/file")), at("delete", "src/a"), ...refused];
  const writeFault = (path) => (path.startsWith("src/") ? undefined : `${path} is not claimed`);
  const { answers } = await seen({ asks }, { cwd, tools: ["write_file"], writeFault });
  expect(answers).toEqual([ALLOWED, ALLOWED, ...refused.map(() => REFUSED)]);
});

test("never allows for always", async () => {
  expect((await seen({ asks: [{ kind: "execute" }], options: ["allow_always"] })).answers).toEqual([
    "cancelled",
  ]);
});

test("selects the model, and reports the agent's own otherwise", async () => {
  const reply = await run({ configOptions }, {}, { model: "large" });
  expect([reply.model, JSON.parse(reply.text).config]).toMatchObject([
    "large",
    { configId: "m", value: "large" },
  ]);
  expect((await run({ configOptions })).model).toBe("small");
});

test.each([
  [{ stopReason: "max_tokens" }, {}, /max_tokens; raise its token limit/],
  [{ stopReason: "refusal" }, {}, /refusal; reword/],
  [{ stopReason: "cancelled" }, {}, /ended its turn with cancelled/],
  [{ version: 9 }, {}, /speaks version 9/],
  [{ exits: 3 }, {}, /exited with code 3/],
  [{ error: [-32000, "Authentication required"] }, {}, /sign in \(Browser login\).*api_key_env/],
  [{ error: [-32000, "No"] }, { api_key_env: "MY_KEY" }, /check the key in MY_KEY/],
  [{ error: [-32603, "Internal error", "429 rate limit"] }, {}, /Internal error: 429 rate limit/],
  [{}, { model: "large" }, /no choice of model.*args/],
  [{ configOptions }, { model: "huge" }, /one of: small, large/],
  [{}, { program: "no-such-agent" }, /no-such-agent was not found/],
  [{}, { program: "true" }, /args start it in ACP mode/],
])("%j with %j is a plain failure", async (script, settings, error) => {
  const reply = await run(script, {}, settings);
  expect(reply.error).toMatch(error);
  expect(reply.unavailable).toBeUndefined();
});

test("the error code 429 is a rate limit", async () => {
  expect(await run({ error: [429, "Slow down"] })).toMatchObject({
    unavailable: {},
    error: expect.stringContaining("429"),
  });
});

test.each([true, false])("leaves no process behind (stopped in its turn: %s)", async (hangs) => {
  const pidFile = join(scratch(), "pid");
  const stop = new AbortController();
  const running = run({ pidFile, hangs, updates: [says("Working")] }, { signal: stop.signal });
  await expect
    .poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), { timeout: 20_000 })
    .toBeTruthy();
  if (hangs) stop.abort();
  const reply = await running;
  expect([reply.text, reply.error]).toEqual([
    "Working",
    hangs ? `${process.execPath} was stopped` : undefined,
  ]);
  // It has ended, but may not have been reaped yet.
  await vi.waitFor(() =>
    expect(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0)).toThrow("ESRCH"),
  );
});

test("in a task, it may write a path once it has claimed it through MCP, and no other", async () => {
  const project = new Project();
  const script = {
    claims: ["extra.txt"],
    asks: ["own.txt", "extra.txt", "other.txt"].map((path) => at("edit", path)),
    writes: true,
  };
  const acp = { kind: "acp", program: process.execPath, args: [AGENT, JSON.stringify(script)] };
  project.settings({ providers: { default: acp } });
  const { branch } = await project.run([{ id: "write", scope: ["own.txt"], instructions: "Write." }]);
  expect(project.tree(branch)).toEqual([".gitignore", "README.md", "extra.txt", "own.txt"]);
});

test("is refused without a program", () => {
  expect(AGENTS.acp.unmet({ kind: "acp", provider: "p" }, {}).message).toContain('"acp" but no program');
});
