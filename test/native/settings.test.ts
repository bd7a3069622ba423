import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { native } from "../../src/agents/native/agent.js";
import { endpointOf } from "../../src/agents/native/endpoint.js";
import { withDefaultProvider } from "../../src/operations/preflight.js";
import { DEFAULT_SETTINGS } from "../../src/settings/schema.js";
import { scratch, writeFiles } from "../agents/attempt.js";

const base_url = "http://127.0.0.1:1/v1";
const executor = (settings) => ({ role: "worker", provider: "mine", kind: "tuara", ...settings });

test.each([
  [{}, /TUARA_API_KEY, which is not set/],
  [{ base_url, api_key_env: "OTHER" }, /OTHER, which is not set/],
  [{ base_url: "http://me:word@127.0.0.1/v1" }, /password/],
  [{ base_url, extra_body: { tools: [] } }, /sets "tools"/],
  [{ kind: "anthropic" }, /names no model/],
  [{ kind: "anthropic", model: "m", max_price: 1 }, /max_price/],
  [{ kind: "anthropic", model: "m", max_api_cost_usd: 1 }, /cannot enforce/],
])("%j is refused before the task starts", (settings, cause) => {
  expect(native.unmet(executor(settings), { ANTHROPIC_API_KEY: "set" }).message).toMatch(cause);
});

test("another endpoint needs no key, and is not given Tuara's", () => {
  const local = executor({ base_url });
  expect([native.unmet(local, {}), native.secretNames(local)]).toEqual([undefined, []]);
  expect(endpointOf(executor({ provider: "default" }))).toMatchObject({
    keyName: "TUARA_API_KEY",
    model: "qwen/qwen3.8-27b",
  });
});

test("cost is promised only where its absence would not pass unnoticed", () => {
  const costs = [{}, { max_api_cost_usd: 1 }].map(
    (more) => native.meters(executor({ base_url, ...more })).cost,
  );
  expect(costs).toEqual([false, true]);
});

test("the default provider is pinned when one is found, and missed only when needed", () => {
  const folder = scratch();
  const kindFor = (roles, env = {}) =>
    withDefaultProvider(DEFAULT_SETTINGS, roles, { configDir: folder, env: { PATH: folder, ...env } })
      .providers.default.kind;
  expect(kindFor([])).toBeUndefined();
  expect(() => kindFor(["worker"])).toThrow(/needs a coding agent/);
  expect(kindFor([], { TUARA_API_KEY: "dummy" })).toBe("tuara");
  writeFileSync(`${folder}/credentials.env`, "TUARA_API_KEY=dummy", { mode: 0o600 });
  expect(kindFor(["worker"])).toBe("tuara");
  writeFiles(folder, { codex: "#!/bin/sh\n" });
  expect(kindFor([])).toBe("codex");
});
