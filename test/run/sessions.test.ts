import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, complete, KEY, serve } from "../native/endpoint";
import { Project, reply, shell, stepOf } from "../support/project";
import { agent, begin, check, kill } from "./support";

const talk = (id, keys = {}) => agent(id, { session: "s", ...keys });
const retold = (prompt) => [...prompt.matchAll(/In step "(.*?)" you were asked/g)].map(([, step]) => step);

test("a program gets the key and a transcript of the attempts that succeeded with it", async () => {
  const project = new Project();
  project.agent("a", `echo "$HORDE_SESSION" > '${project.root}/key'; ${reply({ result: "SAID_a" })}`);
  project.agent("b", `test $HORDE_ATTEMPT = 2 && ${reply()} || ${reply({ accepted: false })}`);
  await project.run([
    talk("c", { needs: ["other"] }),
    talk("a"),
    talk("b", { needs: ["a"], attempts: 2 }),
    talk("other", { needs: ["b"], session: "t" }),
  ]);
  expect(project.lines("../key")).toEqual(["s"]);
  expect([["a"], ["b", 2], ["other"], ["c"]].map((id) => retold(project.prompt(...id)))).toEqual([
    [],
    ["a"],
    [],
    ["a", "b"],
  ]);
  expect(project.prompt("c")).toMatch(/^# The conversation so far.*do a.*SAID_a.*another worktree.*do c/s);
});

test("steps with one key take turns, across inclusions", async () => {
  const project = new Project();
  project.template("inner", [talk("x", { locks: ["own"] })]);
  await project.run([talk("a"), talk("b"), { id: "in", template: "inner" }]);
  const prompts = readdirSync(join(project.root, "prompts")).map((name) =>
    project.read(`../prompts/${name}`),
  );
  expect(prompts.map((prompt) => retold(prompt).length).sort()).toEqual([0, 1, 2]);
});

test.each([
  [shell("a", "true", { session: "s" }), "session has no effect on a command step"],
  [talk("a", { session: "{{task}}" }), "without placeholders"],
])("a key is literal, and only for agents", async (step, message) => {
  const project = new Project();
  project.template("flow", [step]);
  const { code, stdout, stderr } = await project.horde("validate", "flow");
  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain(message);
});

test("a conversation survives a kill between the answer and the step's end", async () => {
  const project = new Project();
  const [checking, go] = [project.flag("checking"), project.flag("go")];
  const owner = begin(project, [talk("a", { checks: check(`${checking.set}; ${go.wait}`) }), talk("b")]);
  await checking.raised();
  await kill(owner);
  go.raise();
  await project.json(["resume", "last"]);
  expect([project.calls(), retold(project.prompt("b"))]).toEqual([["a", "b"], ["a"]]);
});

test("a rerun reuses a step only if it continues the same conversation", async () => {
  const project = new Project();
  const steps = (instructions) => [talk("a", { instructions }), talk("b", { needs: ["a"] })];
  await project.run(steps("one"));
  await project.json(["rerun", "last"]);
  expect(project.calls()).toEqual(["a", "b"]);

  project.template("flow", steps("two"));
  const summary = await project.json(["rerun", "last"]);
  expect(stepOf(summary, "b").rerun_reason).toBe("the conversation that it continues differs");

  project.template("flow", [...steps("two"), talk("c", { needs: ["b"] })]);
  await project.json(["rerun", "last"]);
  expect([project.calls(), retold(project.prompt("c"))]).toEqual([
    ["a", "b", "a", "b", "c"],
    ["a", "b"],
  ]);
});

test.each(["tuara", "anthropic"])(
  "%s keeps its messages, masked, and another provider gets a transcript",
  async (kind) => {
    const project = new Project({ "notes.txt": "SEEN_a\n" });
    const read = { text: `the key is ${KEY}`, ...call("read_file", { path: "notes.txt" }) };
    const { requests, base_url } = await serve(kind, [read, complete], []);
    project.env.MODEL_KEY = KEY;
    project.settings({
      providers: { api: { kind, base_url, model: "m", api_key_env: "MODEL_KEY" } },
      executors: { talker: { provider: "api" } },
    });
    await project.run([
      talk("a", { role: "talker" }),
      talk("b", { role: "talker", needs: ["a"] }),
      talk("c", { needs: ["b"] }),
    ]);
    const sent = JSON.stringify(requests[2].messages);
    expect(sent).toMatch(/do a.*the key is \*\*\*.*SEEN_a.*complete_step.*recorded.*another worktree.*do b/);
    expect(sent).not.toContain("The conversation so far");
    expect((await project.json(["inspect", "last"])).attempts[1].usage.input_tokens).toBe(100);
    expect(retold(project.prompt("c"))).toEqual(["a", "b"]);
    expect((await project.horde("logs", "last", "c")).stdout).toContain('held with provider "api"');
    const blobs = readdirSync(join(project.dataDir, "store/blobs"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
      .join();
    expect([blobs.includes("SEEN_a"), blobs.includes(KEY)]).toEqual([true, false]);
  },
);
