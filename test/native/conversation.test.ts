import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/plan/refusal.js";
import { call, complete, converse, KEY, worktree } from "./endpoint.js";

const read = (path = "a") => call("read_file", { path });
const busy = (status, wait) => ({ status, headers: wait === undefined ? {} : { "retry-after": wait } });

describe.each([
  { kind: "tuara", stream: false },
  { kind: "tuara", stream: true },
  { kind: "anthropic", stream: false },
  { kind: "anthropic", stream: true },
])("$kind, stream $stream", (wire) => {
  test("runs tools, counts usage after each response and completes", async () => {
    const { cwd } = worktree();
    const totals = [];
    const turns = [{ text: "Writing.", ...call("write_file", { path: "d/a", content: "é" }) }, complete];
    const run = await converse(
      turns,
      { ...wire, max_tokens: 99, extra_body: { top_k: 3 } },
      { cwd, tools: ["write_file"], recordUsage: (usage) => totals.push(usage.input_tokens) },
    );
    expect(run.error).toBeUndefined();
    expect(JSON.parse(run.text)).toEqual({ result: "ok", accepted: true });
    expect(readFileSync(`${cwd}/d/a`, "utf8")).toBe("é");
    expect([run.usage, run.model, totals]).toEqual([
      { input_tokens: 200, output_tokens: 20, cached_tokens: 80 },
      "served",
      [100, 200],
    ]);
    const { headers, tools, ...body } = run.requests[1];
    expect(body).toMatchObject({ model: "m", max_tokens: 99, top_k: 3 });
    expect(body.stream ?? false).toBe(wire.stream);
    expect(tools.map((tool) => tool.name ?? tool.function.name)).toEqual(["write_file", "complete_step"]);
    expect(headers["x-api-key"] ?? headers.authorization).toContain(KEY);
    expect(run.results).toEqual(['{"written":"d/a"}']);
    expect(run.log).toMatch(/Writing\.\n\[tool\] write_file .*\n\[output\]/);
    expect(run.prompt).toBe("Do the task.");
  });

  test("malformed calls go back as errors, one result each", async () => {
    const done = (fields) => ["complete_step", { result: "ok", accepted: true, ...fields }];
    const turns = [
      call("command", { argv: ["true"] }),
      call("read_file", '{"path": '),
      call("read_file", { file: "a" }),
      { calls: [done({ n: "1" })] },
      { calls: [done({ n: 1 }), ["read_file", { path: "a" }]] },
      { ...read(), truncated: true },
      { calls: [done({ n: 2 })] },
    ];
    const run = await converse(turns, wire, { tools: ["read_file"], outputTypes: { n: "integer" } });
    expect(run.results).toEqual(
      [
        /no tool "command"/,
        /not a JSON object/,
        /"path" \(string\) is missing, "file" is not/,
        /"n" must be of type integer/,
        /alone/,
        /does not exist/,
        /length limit/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(JSON.parse(run.text).n).toBe(2);
    // Providers reject a history in which arguments are not an object.
    expect(JSON.stringify(run.requests.at(-1).messages)).not.toMatch(/"input":"|"arguments":"[^{]/);
  });

  test("a completion's undeclared fields are dropped", async () => {
    const run = await converse(
      [call("complete_step", { result: "ok", accepted: true, notes: "more" })],
      wire,
    );
    expect([JSON.parse(run.text), run.requests.length]).toEqual([{ result: "ok", accepted: true }, 1]);
  });

  test("text ends the turn, unless it is cut off or empty", async () => {
    expect(await converse([{ text: "All done." }], wire)).toMatchObject({ text: "All done." });
    expect((await converse([{ text: "All", truncated: true }], wire)).error).toMatch(/max_tokens/);
    expect((await converse([{}], wire)).error).toMatch(/neither text nor/);
  });

  test("a limit on the first request goes to the scheduler at once", async () => {
    const run = await converse([busy(429, "2")], wire);
    expect([run.unavailable, run.requests.length]).toEqual([{ retryAfterMs: 2000 }, 1]);
  });

  test("after progress, short limits are waited out in place", async () => {
    const run = await converse([read(), busy(429, "0"), busy(529, "0"), busy(503, "0"), complete], wire);
    expect([run.error, run.requests.length, run.results.length]).toEqual([undefined, 5, 1]);
  });

  test.each([
    [{ status: 401, error: { message: `bad key ${KEY}` } }, /bad key \*\*\*.*check the key in MODEL_KEY/],
    [{ status: 429, error: { type: "insufficient_quota" } }, /credit/],
    [{ status: 400, error: { message: "rate limit 429 overloaded" } }, /HTTP 400/],
    [{ status: 307, headers: { location: "/elsewhere" } }, /redirects/],
  ])("%j is a plain failure", async (turn, cause) => {
    const run = await converse([read(), turn], wire);
    expect([run.unavailable, run.requests.length]).toEqual([undefined, 2]);
    expect(run.error).toMatch(cause);
    expect(run.error + run.log + run.events).not.toContain(KEY);
  });

  test("stops in the middle of a request, and keeps its usage", async () => {
    const stop = new AbortController();
    const run = await converse([read(), () => stop.abort()], wire, { signal: stop.signal });
    expect([run.error, run.usage.input_tokens]).toEqual(["the agent was stopped", 100]);
  });
});

test.each([
  ["tuara", { error: { message: "upstream", code: 502 } }, 1, true],
  ["anthropic", { type: "error", error: { type: "overloaded_error", message: "no" } }, 1, true],
  ["anthropic", { type: "error", error: { type: "rate_limit_error", message: "no" } }, 0, true],
  ["anthropic", { type: "error", error: { type: "invalid_request_error", message: "no" } }, 0, false],
])("%s: %j after %i events of a stream", async (kind, event, kept, unavailable) => {
  const run = await converse([{ text: "x", edit: (all) => [...all.slice(0, kept), event] }], {
    kind,
    stream: true,
  });
  expect([run.error, "unavailable" in run]).toEqual([expect.stringContaining("failed"), unavailable]);
});

test.each(["tuara", "anthropic"])("%s: a stream that ends early is asked for again", async (kind) => {
  const cut = { text: "Half", edit: (all) => all.slice(0, -2) };
  const run = await converse([read(), cut, { text: "Whole" }], { kind, stream: true });
  expect([run.error, run.text]).toEqual([undefined, "Whole"]);
});

test("a dropped connection is retried only after progress", async () => {
  const drop = (response) => response.destroy();
  expect((await converse([drop])).error).toMatch(/check the network/);
  expect((await converse([read(), drop, complete])).error).toBeUndefined();
});

test("a long or lasting limit goes to the scheduler", async () => {
  const long = await converse([read(), busy(429, new Date(Date.now() + 600_000).toUTCString())]);
  expect(long.unavailable.retryAfterMs).toBeGreaterThan(590_000);
  const lasting = await converse([read(), busy(500, "0")]);
  expect([long.requests.length, lasting.requests.length, lasting.unavailable]).toEqual([
    2,
    6,
    { retryAfterMs: 0 },
  ]);
});

test("the budget is asked about before each request", async () => {
  let spent = false;
  const recordUsage = () => {
    spent = true;
  };
  const run = await converse([read()], {}, { recordUsage, isOutOfBudget: () => spent });
  expect([run.outOfBudget, run.requests.length]).toEqual([true, 1]);
});

test.each([false, true])("max_api_cost_usd holds or fails, stream %s", async (stream) => {
  const settings = { stream, max_api_cost_usd: 1, max_price: "0.5" };
  const run = await converse([{ ...read(), cost: 0.5 }], settings);
  expect([run.usage.cost_usd, run.requests.length, run.requests[0].max_price]).toEqual([1, 2, "0.5"]);
  expect(run.error).toMatch(/raise max_api_cost_usd/);
  expect((await converse([complete], settings)).error).toMatch(/reports no cost/);
});

test("an endpoint that does not stream is not met with the advice to stream", async () => {
  const whole = (response) => response.end(JSON.stringify({ choices: [{ message: { content: "done" } }] }));
  expect((await converse([whole], { stream: true })).error).toMatch(/needs stream = false/);
});

test("a repeated call is refused once, and then ends the attempt", async () => {
  const run = await converse([read()]);
  expect([run.requests.length, run.results[3]]).toEqual([5, expect.stringMatching(/3 times in a row/)]);
  expect(run.error).toMatch(/max_identical_tool_calls/);
  const free = await converse([read()], {}, { limits: { max_identical_tool_calls: 0, max_tool_rounds: 7 } });
  expect([free.requests.length, free.error]).toEqual([7, expect.stringMatching(/max_tool_rounds/)]);
});

test("worker tools answer and refuse, and events are cut to size", async () => {
  const echo = ({ word }) => {
    if (!word) throw new Refusal("no word", "give one");
    return { word };
  };
  const workerTools = [{ name: "echo", description: "Echo", inputSchema: { type: "object" }, call: echo }];
  const turns = [call("echo", { word: "ééé" }), call("echo", {}), complete];
  const run = await converse(turns, {}, { workerTools, limits: { tool_event_bytes: 12 } });
  expect(run.results).toEqual(['{"word":"ééé"}', "Error: no word; give one"]);
  expect(JSON.parse(run.events.split("\n")[0])).toMatchObject({
    tool: "echo",
    ok: true,
    result: '{"word":"é',
  });
});

test("a local endpoint needs no key, and auto takes its only model", async () => {
  const local = { api_key_env: undefined, model: undefined };
  const [{ model, headers }] = (await converse([complete], { ...local, models: ["only"] })).requests;
  expect([model, headers.authorization]).toEqual(["only", undefined]);
  expect((await converse([complete], { ...local, models: ["a", "b"] })).error).toMatch(/has a, b; set model/);
});
