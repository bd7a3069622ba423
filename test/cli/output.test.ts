import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { BIN, Project, shell, simulated } from "../support/project.js";

/** Runs a shell line in which `horde` is the command. */
function inShell(project, line) {
  const script = `set -o pipefail; horde() { "${process.execPath}" "${BIN}" "$@"; }; ${line}`;
  return spawnSync("bash", ["-c", script], { cwd: project.repo, env: project.env, encoding: "utf8" });
}

test("output that a full disk cuts short fails the command, and a reader that leaves does not", async () => {
  const project = new Project();
  await project.run([shell("a", "seq 100000")]);
  for (const command of [
    "plan last",
    "inspect last",
    "summary last --format text",
    "logs last a",
    "watch last",
  ]) {
    expect(inShell(project, `horde ${command} > /dev/full`), command).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("the output could not be written: ENOSPC"),
    });
    expect(inShell(project, `horde ${command} | true`), command).toMatchObject({ status: 0, stderr: "" });
  }
});

test("with 2>&1 and a slow reader, the result follows the diagnostics whole", () => {
  const project = new Project();
  project.template(
    "flow",
    Array.from({ length: 1500 }, (_, at) => simulated(`s${at}`, { atempts: 2 })),
  );
  const { stdout } = inShell(
    project,
    "horde validate flow --format github 2>&1 | (sleep 1; cut -c 1-7 | uniq -c | tail -2)",
  );
  expect(stdout).toMatch(/1 1500 er\n +1500 ::error\n$/);
});
