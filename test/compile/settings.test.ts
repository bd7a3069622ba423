import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { placeOf } from "../../src/operations/operation.js";
import { hostEnvOf, loadSettings } from "../../src/operations/settings.js";
import { executorOf, slotsOf } from "../../src/settings/executor.js";
import { Folder, marked, USER_SETTINGS, withSteps } from "./folder.js";

const REPOSITORY_FILES = [".horde.toml", ".horde/horde.toml"];

function settingsOf(files) {
  const { settings, problems } = loadSettings(placeOf(new Folder(files).place));
  expect(problems).toEqual([]);
  return settings;
}

test("without a file, the defaults hold", () => {
  expect(settingsOf({})).toMatchObject({ concurrency: 4, timeout_seconds: 1800, allow_commands: true });
});

test("later layers win; tables merge and arrays replace", () => {
  const settings = settingsOf({
    [USER_SETTINGS]:
      'concurrency = 8\ntimeout_seconds = 1\nprotect = ["a"]\nexecutors.worker.provider = "codex"',
    ".horde.toml": 'timeout_seconds = 2\nprotect = ["b"]\nexecutors.worker.model = "small"',
    ".horde/horde.toml": "\uFEFFtimeout_seconds = 3\r\nlimits.workers = 6\r\n",
  });
  expect(settings).toMatchObject({ concurrency: 8, timeout_seconds: 3, protect: ["b"] });
  expect(settings.executors.worker).toEqual({ provider: "codex", model: "small" });
  expect(slotsOf(settings)).toBe(6);
});

test("a role has its provider's values, under its own", () => {
  const settings = settingsOf({
    [USER_SETTINGS]: `providers.mine = { kind = "command", program = "agent", model = "small" }
executors.senior = { provider = "mine", model = "large" }`,
  });
  expect(executorOf(settings, "senior")).toMatchObject({ kind: "command", program: "agent", model: "large" });
});

test("a template may use a role that the settings define, with no agent installed", async () => {
  const folder = withSteps([{ id: "a", role: "senior" }]).write(".horde.toml", "[executors.senior]");
  expect((await folder.validate()).steps).toMatchObject([{ role: "senior" }]);
});

test("broken settings fail the check, without a complaint about the roles that they define", async () => {
  const folder = withSteps([{ id: "a", role: "senior" }]).write(".horde.toml", "[executors.senior");
  expect(await folder.validate()).toMatchObject({
    ok: false,
    plan_hash: null,
    diagnostics: [{ code: "syntax" }],
  });
});

test.each([
  ["‸concurency = 2", "unknown-key", '"concurrency"'],
  ['[executors.worker]\n‸modle = "x"', "unknown-key", '"model"'],
  ['‸secret_bundles = ["x"]', "unknown-key", "remove it"],
  ["concurrency = ‸65", "invalid-value", "at most 64"],
  ['protect = [‸"../x"]', "invalid-value", "relative"],
  ['pass_env = [‸"A=b"]', "invalid-value", "variable name"],
  ['providers.p.kind = ‸"cluade"', "invalid-value", '"claude"'],
  ["executors.worker.max_price = ‸true", "invalid-value", "a number or a string"],
  ['executors.worker.provider = ‸"codx"', "invalid-value", '"codex"'],
  ['[providers.‸mine]\nmodel = "x"', "missing-key", "add a kind"],
  ['fallbacks.worker = ‸"nobody"', "unknown-role", "[executors.nobody]"],
  ['fallbacks.worker = ‸"worker"', "fallback-cycle", "remove one"],
])("%j is %s", async (written, code, hint) => {
  const { text, places } = marked(written);
  const folder = new Folder({ [USER_SETTINGS]: text });
  expect((await folder.validate("simulated")).diagnostics).toMatchObject([
    { code, file: join(folder.repo, USER_SETTINGS), ...places[0], hint: expect.stringContaining(hint) },
  ]);
});

describe("a repository", () => {
  test.each([
    'providers.default.kind = "simulated"',
    'pass_env = ["TOKEN"]',
    'executors.worker.program = "./agent"',
    "executors.worker.network = true",
    "concurrency = 5",
    "limits.workers = 3",
    "allow_commands = true",
    "delivery.enabled = true",
    "delivery.merge = true",
    'delivery.repository = "someone/else"',
    'delivery.program = "./gh"',
    'delivery.deploy_workflow = "deploy"',
    'delivery.health_url = "https://example.invalid"',
    'notify.webhook = "https://example.invalid"',
    'notify.webhook_env = "HOOK"',
    'notify.command = ["./notify"]',
    'skills.style = "../outside"',
  ])("may not set %s, which the user may", async (line) => {
    for (const file of REPOSITORY_FILES) {
      const folder = new Folder({
        [USER_SETTINGS]: "allow_commands = false\nlimits.workers = 2",
        [file]: line,
      });
      expect(await folder.validate("simulated")).toMatchObject({
        ok: false,
        diagnostics: [{ code: "misplaced-key", file, hint: expect.stringContaining("config.toml") }],
      });
    }
    expect(await new Folder({ [USER_SETTINGS]: line }).codes("simulated")).toEqual([]);
  });

  test("may ask for less than the user allows, or for the same", () => {
    const settings = settingsOf({
      [USER_SETTINGS]: "concurrency = 8\ndelivery = { enabled = true, merge = true }",
      ".horde.toml": 'concurrency = 6\nallow_commands = false\ndelivery = { merge = true, base = "dev" }',
    });
    expect(settings).toMatchObject({ concurrency: 6, allow_commands: false, delivery: { base: "dev" } });
  });
});

describe("credentials.env", () => {
  const placeWith = (mode) => {
    const file = "../config/horde/credentials.env";
    const folder = new Folder({ [file]: "\uFEFFONE=file\r\nTWO=file\r\n" });
    chmodSync(join(folder.repo, file), mode);
    return placeOf({ ...folder.place, env: { ...folder.place.env, TWO: "environment" } });
  };

  test("supplies what the environment lacks", () => {
    expect(hostEnvOf(placeWith(0o600))).toMatchObject({ ONE: "file", TWO: "environment" });
  });

  test("is refused if others can read it", () => {
    expect(() => hostEnvOf(placeWith(0o644))).toThrow("other users");
  });
});
