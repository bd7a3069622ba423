import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { schema } from "../../src/operations/schema.js";
import { Project } from "../support/project.js";

const BUILTINS = join(import.meta.dirname, "../../templates");
const accepts = async (kind, toml) =>
  new Ajv({ strictTypes: true }).validate(await schema({ kind }), parse(toml));
const template = (top, step = "") => `name = "t"\nversion = "1"\n${top}\n[[steps]]\nid = "a"\n${step}`;

test.each(readdirSync(BUILTINS))("the schema accepts %s", async (file) => {
  expect(await accepts("template", readFileSync(join(BUILTINS, file), "utf8"))).toBe(true);
});

test.each([
  [true, template('inputs = ["größe"]')],
  [true, template('[inputs.env]\ndefault = "a"\nchoices = ["a"]')],
  [true, template("", 'kind = "environment"\nenvironment = { runner = "compose", test = ["x"] }')],
  [false, 'name = "t"\n[[steps]]\nid = "a"'],
  [false, 'name = "t"\nversion = "1"\nsteps = []'],
  [false, template("", '[[steps]]\nrole = "worker"')],
  [false, template("stray = 1")],
  [false, template('inputs = ["a b"]')],
  [false, template('[inputs.env]\ndefualt = "a"')],
  [false, template("", "need = []")],
  [false, template("", "attempts = 21")],
  [false, template("", 'tools = ["shell"]')],
  [false, template("", 'env = { HORDE_X = "1" }')],
  [false, template("", 'kind = "command"')],
  [false, template("", 'kind = "command"\ncommand = ["a\\u0000"]')],
  [false, template("", 'when = { step = "a" }')],
  [false, template("", 'kind = "environment"\nenvironment = { test = ["x"] }')],
  [false, template("", 'kind = "environment"\nenvironment = { start = ["x"], test = ["x"], port = 1 }')],
])("the schema and validate both say %s of %j", async (valid, toml) => {
  const project = new Project();
  expect(await accepts("template", toml)).toBe(valid);
  expect((await project.horde("validate", project.write("t.toml", toml), "--objective", "x")).stderr).toEqual(
    valid ? expect.not.stringMatching(/error\[(?!missing-input)/) : expect.stringContaining("error["),
  );
});

test.each([
  ["settings", true, 'concurrency = 2\n[providers.p]\nkind = "codex"\nextra_body = { a = [1] }'],
  ["settings", false, '[providers.p]\nknd = "codex"'],
  ["settings", false, "concurrency = 0"],
  ["test", true, 'template = "t"\n[expect.steps.a]\nstate = "failed"'],
  ["test", false, 'template = "t"'],
  ["test", false, 'template = "t"\n[expect.steps.a]\nstat = "failed"'],
])("the %s schema says %s of %j", async (kind, valid, toml) => {
  expect(await accepts(kind, toml)).toBe(valid);
});

function undescribed(node): string[] {
  const keys = Object.entries<{ description?: string }>(node?.properties ?? {});
  const inner = [node?.items, node?.additionalProperties, node?.anyOf].flat().filter(Boolean);
  return [
    ...keys.filter(([, child]) => !child.description).map(([key]) => key),
    ...[...keys.map(([, child]) => child), ...inner].flatMap(undescribed),
  ];
}

test.each(["template", "settings", "test"])("horde schema %s describes every key", async (kind) => {
  const printed = await new Project().json(["schema", kind]);
  expect(printed.$schema).toContain("draft-07");
  expect(undescribed(printed)).toEqual([]);
});

test("the default is the template's, where keys of one type keep their own defaults", async () => {
  const { role, id } = (await new Project().json(["schema"])).properties.steps.items.properties;
  expect([role.default, id.default]).toEqual(["worker", undefined]);
});

test("an unknown kind is refused with the nearest", async () => {
  const { code, stderr } = await new Project().horde("schema", "setings");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/hint: .*settings/)]);
});
