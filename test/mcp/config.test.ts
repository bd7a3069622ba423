import { lstatSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { config } from "../../src/operations/config.js";
import { withValue } from "../../src/operations/config-edit.js";
import { setConfig } from "../../src/operations/config-write.js";
import { settingsKeys } from "../../src/settings/schema.js";
import { Project } from "../support/project.js";

const FILE = "../home/.config/horde/config.toml";

test("the defaults name every key and validate, and init never overwrites", async () => {
  const project = new Project();
  rmSync(project.path("../home/.config"), { recursive: true });
  const before = await project.json(["config", "show"]);
  const { stdout } = await project.horde("config");
  expect(Object.keys(settingsKeys).filter((key) => !stdout.includes(key))).toEqual([]);
  expect(await project.json(["config", "init"])).toEqual({ file: project.path(FILE), written: true });
  expect(project.read(FILE)).toBe(stdout);
  expect((await project.json(["validate"])).diagnostics).toEqual([]);
  expect(await project.json(["config", "show"])).toMatchObject(before);
  await project.json(["config", "set", "concurrency", "2"]);
  expect((await project.json(["config", "init"])).written).toBe(false);
  expect(project.read(FILE)).toBe(stdout.replace("concurrency = 4", "concurrency = 2"));
  expect((await project.horde("config", "path")).stdout).toBe(`${project.path(FILE)}\n`);
});

test.each([
  ["", "a", "a = 2\n"],
  ["", "t.u.a", "[t.u]\na = 2\n"],
  ["# top\na   = 1 # why\n", "a", "# top\na   = 2 # why\n"],
  ["b = 1 # why\r\n\r\n[t]\r\n", "a", "b = 1 # why\r\na = 2\r\n\r\n[t]\r\n"],
  ["#:schema s\n# of t\n[t]\n", "a", "#:schema s\na = 2\n\n# of t\n[t]\n"],
  ["[t] # why\n\n[u]\na = 1", "t.a", "[t] # why\na = 2\n\n[u]\na = 1"],
  ["t = { b = 1 } # why\n", "t.a", "t = { b = 1, a = 2 } # why\n"],
  ["t = { u = { a = 1 } }\n", "t.u.a", "t = { u = { a = 2 } }\n"],
  ["t.b = 1\n", "t.a", "t.b = 1\nt.a = 2\n"],
  ["a = [\n  1, # why\n]\n", "a", undefined],
  ["[t]\nb = 1\n", "t", undefined],
])("in %j, setting %s gives %j", async (before, key, after) => {
  expect(await withValue(before, key.split("."), 2)).toBe(after);
});

test("a value takes its key's type, in a file that stays a link and keeps its BOM", async () => {
  const project = new Project();
  renameSync(project.write(FILE, "\uFEFF# mine\n"), project.path("../dotfile"));
  symlinkSync(project.path("../dotfile"), project.path(FILE));
  for (const [key, value, read] of [
    ["autonomy", "false", false],
    ["protect", '["tests"]', ["tests"]],
    ['executors."my role".model', "4.50", "4.50"],
    ["executors.worker.extra_body.reasoning.effort", "low", "low"],
  ] as const) {
    await setConfig({ ...project.place, key, value });
    expect(await config({ ...project.place, key })).toEqual(read);
  }
  expect(await config({ ...project.place, key: "delivery.base" })).toBeNull();
  expect(lstatSync(project.path(FILE)).isSymbolicLink()).toBe(true);
  expect(project.read(FILE)).toMatch(/^\uFEFF.*# mine/s);
});

test.each([
  ["set concurrency 0", /concurrency/],
  ["set concurency 2", /hint: .*"concurrency"/],
  ["get concurrency.more", /no setting/],
  ["set executors.worker.provider absent", /no provider is named/],
  ["set providers.default.api_key_env sk-pasted-by-mistake", /variable name/],
  ["set concurrency", /config set KEY VALUE/],
  ["shw", /"show"/],
  ["show --kind codex", /provider add/],
  ["provider add other", /--kind/],
  ["provider add default --kind codex", /already/],
])("config %s exits 2 and changes nothing", async (line, cause) => {
  const project = new Project();
  const before = project.read(FILE);
  const { code, stderr } = await project.horde("config", ...line.split(" "));
  expect([code, project.read(FILE), readdirSync(project.path(`${FILE}/..`))]).toEqual([
    2,
    before,
    ["config.toml"],
  ]);
  expect(stderr).toMatch(cause);
  expect(stderr).not.toContain("pasted");
});

test("a provider is added, listed and given a role", async () => {
  const project = new Project();
  project.env.LOCAL_KEY = "hidden-value";
  const options = "--kind tuara --base-url http://127.0.0.1:9/v1 --api-key-env LOCAL_KEY --model small";
  await project.json(["config", "provider", "add", "local", ...options.split(" ")]);
  await project.json(["config", "set", "executors.reviewer.provider", "local"]);
  expect((await project.json(["config", "provider", "list"])).at(-1)).toMatchObject({
    name: "local",
    key_is_set: true,
  });
  expect((await project.horde("config", "models", "--format", "text")).stdout).toMatch(
    /reviewer +local +tuara +small/,
  );
});

test("no secret is printed, wherever the file holds it", async () => {
  const project = new Project();
  project.env.LOCAL_KEY = "hidden-value";
  const local = {
    kind: "tuara",
    api_key_env: "LOCAL_KEY",
    base_url: "http://me:hidden@127.0.0.1:9/v1?k=hidden",
    extra_body: { api_key: "hidden" },
    args: ["--token", "hidden", "--api-key=hidden", "hidden-value"],
  };
  project.settings({ providers: { local }, notify: { webhook: "http://127.0.0.1:9/hooks/hidden" } });
  for (const line of ["show", "show --format text", "provider list", "get notify.webhook"]) {
    const { stdout } = await project.horde("config", ...line.split(" "));
    expect(stdout).toContain("127.0.0.1");
    expect(stdout).not.toContain("hidden");
  }
  project.write(FILE, 'api_key = "hidden"\n');
  const { code, stdout, stderr } = await project.horde("config", "show");
  expect([code, `${stdout}${stderr}`]).toEqual([2, expect.not.stringContaining("hidden")]);
});

test("a setting that is nested without end is refused, in the key, the value or the file", async () => {
  const project = new Project();
  const deep = `${"a.".repeat(30_000)}a`;
  const refusal = { code: 2, stderr: expect.stringContaining("nested more than 200 levels") };
  const body = "providers.default.extra_body";
  expect(await project.horde("config", "set", body, `{ ${deep} = 1 }`)).toMatchObject(refusal);
  expect(await project.horde("config", "set", `${body}.${deep}`, "1")).toMatchObject(refusal);
  project.write(FILE, `${body}.${deep} = 1\n`);
  expect(await project.horde("config", "set", "concurrency", "2")).toMatchObject(refusal);
});
