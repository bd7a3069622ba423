import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json";
import { parseArguments } from "../../src/cli/arguments.js";
import { COMMANDS } from "../../src/cli/catalogue.js";
import { Project, shell, simulated } from "../support/project.js";

describe("help", () => {
  test.each(COMMANDS.map((spec) => [spec.usage.split(" ")[0], spec]))(
    "%s has examples, and they parse",
    async (name, spec) => {
      const { code, stdout } = await new Project().horde(name, "--help");
      expect(code).toBe(0);
      const examples = stdout.split("Examples:")[1].trim().split(/\n\s*/);
      for (const example of examples) {
        const words = example.split(" | ")[0].match(/"[^"]*"|\S+/g);
        expect(parseArguments(words.slice(1), () => "").spec).toBe(spec);
      }
    },
  );

  test("with no command, it lists them all", async () => {
    const { code, stdout } = await new Project().horde();
    expect(code).toBe(0);
    for (const { usage } of COMMANDS) expect(stdout).toContain(usage);
  });

  test("--version is the package's", async () => {
    expect((await new Project().horde("--version")).stdout).toBe(`${manifest.version}\n`);
  });
});

test.each([
  ["valdate", /no command "valdate".*hint: .*"validate"/s],
  ["run flow --objectve x", /no option --objectve.*hint: .*--objective/s],
  ["run flow --objective", /--objective needs a value/],
  ["run flow --objective=", /objective is empty/],
  ["run flow --objective a --objective b", /more than once/],
  ["run flow --objective a --input task=b", /more than once/],
  ["run flow --objective-file absent.md", /absent\.md/],
  ["run flow --objective two words", /no use for "words"/],
  ["run flow --input bare", /NAME=VALUE/],
  ["run flow --input stray=1", /unknown-input.*stray/],
  ["run flow --concurrency many", /takes a number/],
  ["run flow --concurrency 0", /concurrency/],
  ["run flow --format yaml", /--format cannot be "yaml"/],
  ["run flow --json --format text", /contradict/],
  ["run flow --json=1", /takes no value/],
  ["run flow --base nowhere", /nowhere/],
  ["run flow --repo absent", /no folder/],
  ["run flw", /unknown-template.*hint: .*"flow"/s],
  ["run simulated", /no objective/],
  ["submit a --objective b", /given twice/],
  ["logs last", /missing its step/],
  ["graph flow --format png", /text, mermaid, dot/],
])("horde %s exits 2 with a cause and a hint, and starts nothing", async (line, cause) => {
  const project = new Project();
  project.template("flow", [shell("work", "true")]);
  const { code, stderr } = await project.horde(...line.split(" "));
  expect(code).toBe(2);
  expect(stderr).toMatch(cause);
  expect(stderr).toMatch(/hint: \S/);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(project.dataDir)).toBe(false);
  expect(project.git("branch", "--list", "horde/*")).toBe("");
});

describe("values stay text", () => {
  async function inputsFor(...args) {
    const project = new Project();
    project.template("flow", [simulated("say", { instructions: "{{task}} {{value}}" })], {
      inputs: { value: { default: "unset" } },
    });
    project.write("goal.md", "\uFEFFone\r\ntwo\r\n");
    return (await project.json(["plan", "flow", ...args])).inputs;
  }

  test.each(["007", "1e3", "0x10", "true", "-x", "--fix the flag", "a=b", " padded "])("%j", async (text) => {
    expect(await inputsFor("--objective", text, "--input", `value=${text}`)).toEqual({
      task: text,
      value: text,
    });
  });

  test("an empty input is not a missing one", async () => {
    expect((await inputsFor("--input", "value=")).value).toBe("");
  });

  test("an objective file loses its BOM, its CRs and its last line break", async () => {
    expect((await inputsFor("--objective-file", "goal.md")).task).toBe("one\ntwo");
  });

  test.each([[["007"]], [["--", "-x"]]])("submit %j", async (words) => {
    const project = new Project();
    const { id } = await project.json(["submit", "--template", "simulated", ...words]);
    expect((await project.horde("watch", id)).code).toBe(0);
    expect((await project.json(["summary", id])).objective).toBe(words.at(-1));
  });
});
