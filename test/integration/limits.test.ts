import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLIS, createWorld, NO_RETRIES, PASS, says } from "./world.js";

const HOUR_MS = 3_600_000;
const inAnHour = () => Math.round((Date.now() + HOUR_MS) / 1000);
const aboutAnHour = { retryAfterMs: expect.toSatisfy((ms) => Math.abs(ms - HOUR_MS) < 60_000) };

/** Runs a CLI against an endpoint that refuses every request in this way. */
async function refused(kind, status, error, { headers = {}, executor = {}, hostEnv = {} } = {}) {
  const server = createServer((request, response) => {
    request.resume();
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify({ type: "error", error }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const base_url = `http://127.0.0.1:${server.address().port}/v1`;
  const reply = await (await createWorld(kind)).run({
    hostEnv,
    executor: { base_url, args: NO_RETRIES[kind], ...executor },
  });
  expect(reply.error).toBeDefined();
  return reply.unavailable;
}

describe.each(Object.keys(CLIS))("%s", (kind) => {
  test.each([429, 500, 503, 529])("is unavailable on HTTP %i", async (status) => {
    expect(await refused(kind, status, { message: "No" })).toEqual({});
  });

  test.each([400, 401])("fails on HTTP %i, whatever the message says", async (status) => {
    expect(await refused(kind, status, { message: "rate limit, last status: 429" })).toBeUndefined();
  });

  test("is not unavailable because its model says so", async () => {
    const world = await createWorld(kind);
    world.script(says({ ...PASS, accepted: false, result: "unexpected status 429: rate limit" }));
    const reply = await world.run();
    expect(reply.text).toContain("429");
    expect(reply.unavailable).toBeUndefined();
  });
});

test("exhausted credit is a plain failure", async () => {
  const low = { type: "invalid_request_error", message: "Your credit balance is too low" };
  expect(await refused("claude", 400, low)).toBeUndefined();
  expect(
    await refused("codex", 429, { type: "insufficient_quota", code: "insufficient_quota" }),
  ).toBeUndefined();
});

test("claude passes on Retry-After once it has retried", async () => {
  const options = { headers: { "retry-after": "2" }, hostEnv: { CLAUDE_CODE_MAX_RETRIES: "1" } };
  expect(await refused("claude", 429, { type: "rate_limit_error" }, options)).toEqual({
    retryAfterMs: expect.toSatisfy((ms) => ms >= 2000 && ms < 3000),
  });
});

test("claude tells when a subscription's limit ends", async () => {
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": inAnHour(),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  const login = { executor: { auth_mode: "login" }, hostEnv: { CLAUDE_CODE_OAUTH_TOKEN: "dummy-login" } };
  expect(await refused("claude", 429, { type: "rate_limit_error" }, { headers, ...login })).toEqual(
    aboutAnHour,
  );
});

test("codex tells when a subscription's limit ends", async () => {
  const headers = {
    "x-codex-primary-used-percent": 100,
    "x-codex-primary-window-minutes": 300,
    "x-codex-primary-reset-at": inAnHour(),
  };
  expect(await refused("codex", 429, { type: "usage_limit_reached" }, { headers })).toEqual(aboutAnHour);
});
