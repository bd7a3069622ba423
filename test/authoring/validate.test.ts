import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, Project, simulated } from "../support/project.js";

function broken() {
  const project = new Project();
  project.write(
    ".horde/templates/a,b c.toml",
    'name = "t"\nversion = "1"\n"{100%}" = 1\n[[steps]]\nid = "a"\n',
  );
  return project;
}

test("--format github prints an escaped command for each problem", async () => {
  const { code, stdout } = await broken().horde("validate", "--format", "github");
  expect(code).toBe(2);
  expect(stdout).toMatch(
    /^::error file=\.horde\/templates\/a%2Cb c\.toml,line=3,col=1,endColumn=9,title=unknown-key::.*100%25.*%0Ahint: .*\n$/,
  );
  expect(await new Project().horde("validate", "--format", "github")).toMatchObject({ code: 0, stdout: "" });
});

test("--format sarif prints a log, also when there is no problem", async () => {
  const { version, runs } = await broken().json(["validate", "t", "--format", "sarif"], 2);
  expect(version).toBe("2.1.0");
  expect(runs[0].results).toMatchObject([{ ruleId: runs[0].tool.driver.rules[0].id, level: "error" }]);
  expect(runs[0].results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: ".horde/templates/a%2Cb%20c.toml" },
    region: { startLine: 3, startColumn: 1 },
  });
  expect((await new Project().json(["validate", "--format", "sarif"])).runs[0].results).toEqual([]);
});

test.each([[["t"]], [[]]])("validate %j warns of the lock, and with --locked exits 1", async (name) => {
  const project = new Project();
  const codes = async (exit, ...flags) => {
    const { ok, diagnostics } = await project.json(["validate", ...name, ...flags], exit);
    expect(ok).toBe(exit === 0);
    return diagnostics.map(({ code }) => code);
  };
  project.template("t", [simulated("a")]);
  expect(await codes(1, "--locked")).toEqual(["lock-mismatch"]);
  await project.json(["lock"]);
  expect(await codes(0, "--locked")).toEqual([]);
  project.template("t", [simulated("b")]);
  expect(await codes(0)).toEqual(["lock-mismatch"]);
  expect(await codes(1, "--locked")).toEqual(["lock-mismatch"]);
  project.template("t", [simulated("b", { needs: ["c"] })]);
  expect(await codes(2, "--locked")).toEqual(["unknown-step"]);
});

test("--watch follows a new folder, prompts, rename-saves, settings and the lock, until Ctrl-C", async () => {
  const project = new Project();
  const { child, output, ended } = project.start(["validate", "t", "--watch"]);
  const reports = (...codes) =>
    eventually(() => {
      const last = output.stdout.split("\n").at(-2);
      return last && String(JSON.parse(last).diagnostics.map(({ code }) => code)) === String(codes);
    });
  await reports("unknown-template");
  const file = project.template("t", [{ id: "a", instructions_file: "../../prompts/a.md" }]);
  await reports("invalid-value");
  project.write("prompts/a.md", "Do it");
  await reports();
  for (const [role, ...codes] of [["worker2", "unknown-role"], ["worker"], ["author", "unknown-role"]]) {
    renameSync(
      project.write("saved", `name = "t"\nversion = "1"\n[[steps]]\nid = "a"\nrole = "${role}"`),
      file,
    );
    await reports(...codes);
  }
  project.write(".horde.toml", "[executors.author]\n");
  await reports();
  project.write(".horde/templates.lock", "[");
  await reports("lock-mismatch");
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
});
