import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { templates } from "../../src/operations/templates.js";
import { Folder, fileOf, toml, withSteps } from "./folder.js";

const OWN = [{ id: "own" }];
const idsOf = ({ steps }) => steps.map(({ id }) => id);

test("a template is found by its name, not its file's", async () => {
  const folder = new Folder({ [fileOf("file")]: toml("main", OWN) });
  expect(idsOf(await folder.validate("main"))).toEqual(["own"]);
  expect(await folder.codes("file")).toEqual(["unknown-template"]);
});

test("a template may be given as a path, inside the repository or not", async () => {
  const folder = new Folder({ "flows/a.toml": toml("a", OWN), "../b.toml": toml("b", OWN) });
  expect(Object.keys((await folder.validate("flows/a.toml")).pins)).toEqual(["a@1"]);
  expect(Object.keys((await folder.validate(join(folder.root, "b.toml"))).pins)).toEqual(["b@1"]);
  expect(await folder.codes("flows/absent.toml")).toEqual(["unknown-template"]);
});

test("hidden files, other endings and subfolders are not templates", async () => {
  const folder = new Folder();
  for (const file of ["._a.toml", "a.toml.bak", "old/a.toml"]) folder.write(`.horde/templates/${file}`, "?");
  expect(await folder.validateAll()).toMatchObject({ ok: true, templates: { length: 7 } });
});

test("a broken file fails only the templates that use it", async () => {
  const folder = withSteps(OWN).write(fileOf("broken"), "= ?");
  folder.template("user", [{ id: "x", template: "broken" }]);
  expect(await folder.codes("main")).toEqual([]);
  const all = await folder.validateAll();
  expect(all.templates.filter(({ ok }) => !ok).map(({ name }) => name)).toEqual(["broken", "user"]);
  expect(all).toMatchObject({ ok: false, diagnostics: [{ code: "syntax", file: fileOf("broken") }] });
});

test("two files with one name are an error for that name only", async () => {
  const folder = withSteps(OWN).write(fileOf("copy"), toml("main", OWN)).template("other", OWN);
  expect((await folder.validate()).diagnostics).toMatchObject([
    { code: "duplicate-template", message: expect.stringMatching(/copy\.toml.*main\.toml/) },
  ]);
  expect(await folder.codes("other")).toEqual([]);
});

describe("an override", () => {
  const including = (template) => [{ id: "base", template, inputs: { task: "{{task}}" } }];

  test("replaces the built-in, also inside other built-ins", async () => {
    const folder = new Folder().template("local-implementation", OWN, { inputs: ["task"] });
    expect(idsOf(await folder.validate("nextjs"))).toEqual(["local.own", "install", "test", "build"]);
    expect(
      (await templates(folder.place)).filter(({ name }) => name === "local-implementation"),
    ).toMatchObject([{ version: "1", source: fileOf("local-implementation"), overrides: true }]);
  });

  test("extends the built-in through builtin:, which its pin keeps", async () => {
    const folder = new Folder().template("simulated", including("builtin:simulated"), { version: "1.0.0" });
    expect(Object.keys((await folder.validate("simulated")).pins)).toEqual([
      "simulated@1.0.0",
      "builtin:simulated@1.0.0",
    ]);
  });

  test("that includes its own name is pointed to builtin:", async () => {
    const { diagnostics } = await new Folder()
      .template("simulated", including("simulated"))
      .validate("simulated");
    expect(diagnostics).toMatchObject([{ hint: expect.stringContaining('"builtin:simulated"') }]);
  });

  test.each([
    ["its name line", "mine", 'name = "simulated"\nversion = '],
    ["its file name", "simulated", "[[steps"],
    ["its name line in UTF-16", "mine", Buffer.from(`\uFEFF${toml("simulated", OWN)}`, "utf16le")],
  ])("that is broken is known by %s, and never falls back", async (_, file, content) => {
    expect(await new Folder({ [fileOf(file)]: content }).codes("simulated")).toEqual(["syntax"]);
  });
});
