import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Project } from "../support/project.js";

const CHECKOUT = join(import.meta.dirname, "../..");

const demo = (checkout, project) =>
  spawnSync(process.execPath, [join(checkout, "scripts/demo.mjs")], { env: project.env, encoding: "utf8" });

test("the demo shows a failure, its repair, the branch and the hash, and leaves the user's data alone", () => {
  const project = new Project();
  const { status, stdout, stderr } = demo(CHECKOUT, project);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/\$ horde validate feature.*\$ horde run feature.*test: failed.*repair: succeeded/s);
  expect(stdout).toMatch(/Branch +horde\/[\da-f-]{36}/);
  expect(stdout).toContain(`${/Plan sha256:(\w{64})/.exec(stdout)[1]}  -`);
  expect(readdirSync(project.root)).not.toContain("data");
  expect(project.calls()).toEqual([]);
});

test("the demo fails if its story does not happen", () => {
  const project = new Project();
  const copy = project.path("../copy");
  for (const path of ["scripts/demo.mjs", "fixtures/demo"])
    cpSync(join(CHECKOUT, path), join(copy, path), { recursive: true });
  symlinkSync(join(CHECKOUT, "dist"), join(copy, "dist"));
  project.write(
    "../copy/fixtures/demo/project/test/check.mjs",
    "// Passes at once, so nothing is repaired.\n",
  );
  const { status, stderr } = demo(copy, project);
  expect(status).toBe(1);
  expect(stderr).toMatch(/The demo failed.*repair: 'skipped'/s);
});
