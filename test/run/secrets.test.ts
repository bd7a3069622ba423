import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Masker } from "../../src/process/masking.js";
import { Project, shell, stepOf } from "../support/project.js";
import { agent, check } from "./support.js";

const SECRET = "dummy/value&0123456789";

function withSecret() {
  const project = new Project();
  project.settings({ pass_env: ["TOKEN"] });
  chmodSync(project.write("../home/.config/horde/credentials.env", `TOKEN="${SECRET}"\n`), 0o600);
  return project;
}

function filesWithSecret({ dataDir }) {
  return readdirSync(dataDir, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(join(dataDir, name)).isFile() && readFileSync(join(dataDir, name)).includes(SECRET),
  );
}

test("the keys of parsed JSON are masked too", () => {
  expect(new Masker([SECRET]).json({ list: [{ [SECRET]: 1 }] })).toEqual({ list: [{ "***": 1 }] });
});

test("children get the allowlist and pass_env, and nothing else", async () => {
  const project = withSecret();
  project.env.UNLISTED = "visible";
  const script = `test "$TOKEN" = "$(cut -d'"' -f2 ~/.config/horde/credentials.env)" && echo "[$UNLISTED] $TOKEN $HORDE_STEP_ID $HORDE_TASK_ID $HORDE_PLAN_HASH"`;
  const summary = await project.run([shell("env", script)]);
  expect(stepOf(summary, "env").result).toBe(`[] *** env ${summary.task} ${summary.plan_hash}`);
});

test("a secret reaches neither the data folder, the summary nor a commit message", async () => {
  const project = withSecret();
  const leak = 'echo "$TOKEN"; echo "$TOKEN" >&2; echo "$TOKEN" > "$HORDE_OUTPUT"';
  project.agent("agent", `echo x > a; ${leak}`);
  const summary = await project.run(
    [
      agent("agent", { scope: ["a"] }),
      shell("command", `${leak}; false`),
      shell("check", "true", { checks: check(leak) }),
    ],
    { code: 1 },
  );
  expect(project.git("log", summary.branch)).toContain("> ***");
  expect(JSON.stringify(summary)).not.toContain(SECRET);
  expect(filesWithSecret(project)).toEqual([]);
});

test("a secret that JSON spells with escapes is masked once it is parsed", async () => {
  const project = withSecret();
  const print = `printf '{"accepted":true,"result":"%s"}' "$(echo "$TOKEN" | sed 's,/,\\\\/,')"`;
  project.agent("agent", `echo x > a; ${print}`);
  const summary = await project.run([
    agent("agent", { scope: ["a"] }),
    shell("command", print, { output_types: { result: "string" } }),
  ]);
  expect(summary.steps.map(({ result }) => result)).toEqual(["***", "***"]);
  expect(filesWithSecret(project)).toEqual([]);
});

test("a secret in a file's name is masked where horde names that file", async () => {
  const project = new Project();
  project.env.TOKEN = "a-secret-name";
  project.settings({ pass_env: ["TOKEN"] });
  const steps = [shell("own", "touch $TOKEN", { scope: ["f"] }), shell("shared", "touch $TOKEN")];
  const summary = await project.run(steps, { code: 1 });
  expect([summary.steps[0].error, summary.left_out]).toEqual([expect.stringContaining("***"), ["***"]]);
});
