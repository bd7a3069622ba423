import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { hordeIn } from "./horde.js";
import { CLIS, calls, createWorld, says } from "./world.js";

/** Runs the file in a folder that is in no repository, with a real CLI in the roles `claude` and `worker`. */
async function runFile(file, turns, kind = "claude") {
  const world = await createWorld(kind, { "flow.yaml": stringify(file), "CLAUDE.md": "A_GUIDE" });
  const horde = hordeIn(world, { default: world.provider, claude: world.provider });
  rmSync(join(world.repo, ".git"), { recursive: true });
  world.script(...turns);
  const ended = await horde("run", "flow.yaml").catch((error) => error);
  const sent = world.requests.map((request) => JSON.stringify(request));
  const events = () =>
    world
      .read(`repo/.hydra/runs/${readdirSync(join(world.repo, ".hydra/runs"))[0]}/events.jsonl`)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { world, horde, sent, events, summary: JSON.parse(ended.stdout) };
}

const ask = (id, keys = {}) => ({ id, prompt: `ASK_${id}`, ...keys });
const toolsOf = (request) => (request.tools ?? []).map((tool) => tool.function.name).sort();

test("Claude resumes a conversation, is checked in it, and a retry starts from before the failure", async () => {
  const check = { prompt: "IS_IT_GREEN", success_pattern: "^yes" };
  const { summary, sent, world, horde } = await runFile(
    {
      system_prompt: "BE_EXACT",
      steps: [
        ask("a", { output: "a.md" }),
        ask("b", { resume: "a", retry: 1, check }),
        ask("c", { resume: "b" }),
      ],
    },
    [
      CLIS.claude.runs("echo SEEN_a"),
      says("SAID_a"),
      says("WRONG_b"),
      says("no"),
      says("RIGHT_b"),
      says("yes"),
      says("SAID_c"),
    ],
  );
  expect([summary.status, sent.length, world.read("repo/a.md")]).toEqual(["succeeded", 7, "SAID_a"]);
  expect(sent[3]).toMatch(/SEEN_a.*ASK_b.*WRONG_b.*IS_IT_GREEN/);
  expect(sent[6]).toMatch(/BE_EXACT.*SEEN_a.*ASK_b.*RIGHT_b.*IS_IT_GREEN.*ASK_c/);
  expect(sent[6]).not.toMatch(/WRONG_b|A_GUIDE|The conversation so far|coordination__/);
  const usages = (await horde("inspect", "last")).json().attempts.map(({ usage }) => usage.input_tokens);
  expect(usages).toEqual([200, 200, 200, 100]);
});

test.each([
  [5, 1],
  [60, 0],
])("with compact_before_resume %i, Claude compacts %i times for two forks", async (percent, count) => {
  const fork = (id) => ask(id, { resume: "a", fork: true, compact_before_resume: percent });
  const large = { ...says("LONG_a"), usage: { input_tokens: 100_000, output_tokens: 20 } };
  const { summary, sent, events } = await runFile({ version: 2, steps: [ask("a"), fork("b"), fork("c")] }, [
    large,
    says("<summary>IN_SHORT</summary>"),
  ]);
  expect([summary.status, sent.length]).toEqual(["succeeded", 3 + count]);
  expect(events().filter(({ event }) => event === "compact")).toEqual(
    Array(count).fill(expect.objectContaining({ pre_tokens: expect.any(Number) })),
  );
  for (const request of sent.slice(-2))
    expect([request.includes("IN_SHORT"), request.includes("ASK_a")]).toEqual([count > 0, count === 0]);
});

test("Claude gets the file's model, tools, servers and limit on turns", async () => {
  const mcp_servers = {
    echo: { command: process.execPath, args: [join(import.meta.dirname, "echo-server.mjs")] },
  };
  const steps = [
    ask("a", {
      model: "claude-sonnet-4-6",
      allowed_tools: ["Write", "Bash(touch allowed)"],
      prompt: "/clear is text",
    }),
    ask("b", { after: "a", max_turns: 1 }),
  ];
  const { summary, world, sent } = await runFile({ mcp_servers, steps }, [
    CLIS.claude.runs("touch allowed"),
    CLIS.claude.runs("/bin/sh -c ': > refused'"),
    calls("Write", { file_path: "../outside", content: "x" }),
    says("done"),
    CLIS.claude.runs("true"),
  ]);
  expect([world.requests[0].model, sent[0].includes("/clear is text")]).toEqual(["claude-sonnet-4-6", true]);
  expect(toolsOf(world.requests[0]).map((name) => name.replace(/^(mcp__echo).*/, "$1"))).toEqual([
    "Bash",
    "Write",
    "mcp__echo",
  ]);
  expect([world.read("repo/refused"), world.read("outside")]).toEqual([undefined, undefined]);
  expect(summary.steps).toMatchObject([
    { state: "succeeded" },
    { state: "failed", error: expect.stringContaining("max_turns") },
  ]);
});

test.each(Object.entries(CLIS))(
  "%s gives a value that fits a schema, in a session",
  async (kind, { completes }) => {
    const step = (id, keys) => ({
      ...ask(id),
      type: "agent",
      template: "worker",
      session: "s",
      output_key: id,
      ...keys,
    });
    const output_schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
    const { summary, sent } = await runFile(
      { steps: [step("a"), step("b", { output_schema })] },
      [says("SAID_a"), completes({ n: 2 })],
      kind,
    );
    expect(summary.outputs).toEqual({ input: {}, a: "SAID_a", b: { n: 2 } });
    expect(sent.at(-1)).toMatch(/ASK_a.*SAID_a.*ASK_b/);
  },
);
