import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/operations/compile.js";
import { lock } from "../../src/operations/lock.js";
import { lockProblems } from "../../src/operations/lock-check.js";
import { placeOf } from "../../src/operations/operation.js";
import { Project, shell, simulated } from "../support/project.js";

const FILE = ".horde/templates.lock";

async function locked() {
  const project = new Project();
  project.template("flow", [shell("a", "echo one")]);
  await lock(project.place);
  return project;
}

async function problemsOf(project, template = "flow") {
  const { plan } = await compile({ ...project.place, template });
  return lockProblems(placeOf(project.place), plan.pins);
}

test("a change of meaning needs a new version, and the old version is dropped", async () => {
  const project = await locked();
  const text = project.read(FILE);
  project.template("flow", [shell("a", "echo two")]);
  for (const args of [["lock"], ["lock", "--check"]])
    expect(await project.json(args, 1)).toMatchObject({
      changed: ["flow@1"],
      diagnostics: [{ code: "lock-mismatch", file: FILE, hint: expect.stringContaining("version") }],
    });
  expect(project.read(FILE)).toBe(text);
  expect(await problemsOf(project)).toMatchObject([{ severity: "warning", code: "lock-mismatch" }]);

  project.template("flow", [shell("a", "echo two")], { version: "2" });
  expect((await project.json(["lock", "--check"], 1)).found).toBe("outdated");
  expect((await problemsOf(project))[0].message).toContain("not in the lock file");
  expect(await project.json(["lock"])).toMatchObject({
    written: true,
    added: ["flow@2"],
    removed: ["flow@1"],
  });
  expect(await problemsOf(project)).toEqual([]);
  expect(readdirSync(project.path(".horde")).sort()).toEqual(["templates", "templates.lock"]);
});

test("without a lock file, a check fails and writes nothing, and a run has no problem", async () => {
  const project = new Project();
  expect((await project.json(["lock", "--check"], 1)).found).toBe("missing");
  expect(existsSync(project.path(FILE))).toBe(false);
  expect(await problemsOf(project, "simulated")).toEqual([]);
});

test("a template with errors is exit 2", async () => {
  const project = new Project();
  project.template("flow", [simulated("a", { needs: ["b"] })]);
  expect((await project.json(["lock"], 2)).diagnostics[0].code).toBe("unknown-step");
  expect(existsSync(project.path(FILE))).toBe(false);
});

test("an override is locked along with the built-in that it includes", async () => {
  const project = new Project();
  project.template("simulated", [{ id: "x", template: "builtin:simulated", inputs: { task: "{{task}}" } }]);
  const pins = Object.keys((await lock(project.place)).pins);
  expect(pins).toEqual(expect.arrayContaining(["builtin:simulated@1.0.0", "simulated@1", "nextjs@1.0.0"]));
  expect(pins).not.toContain("simulated@1.0.0");
});

test("a built-in that the lock never heard of fails a check only once the project uses it", async () => {
  const project = await locked();
  project.write(FILE, project.read(FILE).replace(/^"simulated@.*\n/m, ""));
  expect((await lock({ ...project.place, check: true })).ok).toBe(true);
  project.template("user", [{ id: "x", template: "simulated", inputs: { task: "t" } }]);
  expect((await lock({ ...project.place, check: true })).added).toEqual(["simulated@1.0.0", "user@1"]);
});

test("a template that reads differently where it is included is locked both ways", async () => {
  const project = new Project();
  project.template("inner", [{ id: "a", instructions: "Do <<task>>" }]);
  project.template("outer", [{ id: "x", template: "inner" }]);
  await lock(project.place);
  expect([await problemsOf(project, "inner"), await problemsOf(project, "outer")]).toEqual([[], []]);
  expect((await lock({ ...project.place, check: true })).ok).toBe(true);
});

test("a BOM and CRLF change nothing", async () => {
  const project = await locked();
  project.write(FILE, `\uFEFF${project.read(FILE).replaceAll("\n", "\r\n")}`);
  expect(await lock(project.place)).toMatchObject({ ok: true, written: false });
});

test.each([
  ["empty", () => ""],
  ["newer", (text) => text.replace("format = 1", "format = 2")],
  ["in conflict", (text) => `${text}<<<<<<< HEAD\n`],
  ["short of a digit", (text) => text.replace(/."\n$/, '"\n')],
])("a lock file that is %s is neither ignored nor overwritten", async (_, damage) => {
  const project = await locked();
  const text = damage(project.read(FILE));
  project.write(FILE, text);
  expect(await lock(project.place)).toMatchObject({ ok: false, found: "unusable" });
  expect(project.read(FILE)).toBe(text);
  expect((await problemsOf(project))[0]).toMatchObject({ severity: "warning", code: "lock-mismatch" });
});

test("a broken link is not taken for no lock file", async () => {
  const project = await locked();
  rmSync(project.path(FILE));
  symlinkSync("gone", project.path(FILE));
  expect(await problemsOf(project)).toHaveLength(1);
});

test("git merges new versions of neighbouring templates", async () => {
  const project = new Project();
  const release = async (names, version) => {
    for (const name of names) project.template(name, [simulated("a")], { version });
    await lock(project.place);
    project.git("add", ".horde");
    project.git("commit", "-qm", version);
  };
  await release(["a", "b"], "1");
  project.git("switch", "-qc", "other");
  await release(["a"], "2");
  project.git("switch", "-q", "main");
  await release(["b"], "2");
  project.git("merge", "-q", "--no-edit", "other");
  expect((await lock({ ...project.place, check: true })).ok).toBe(true);
});
