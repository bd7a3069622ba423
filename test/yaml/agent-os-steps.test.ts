import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, outcomes, stepOf } from "../support/project.js";
import { agent, Folder, says, tool } from "./support.js";

const ECHO = `printf '%s\\n' "$ARGS"`;
const input = (value) => ["--args", JSON.stringify(value)];
const each = (id, over, steps, keys = {}) => ({ id, type: "for_each", over, steps, ...keys });
const loop = (id, until, body, keys = {}) => ({ id, type: "loop", until, body, max_iterations: 3, ...keys });
// biome-ignore lint/suspicious/noThenProperty: it is the format's key
const branch = (id, when, target, keys = {}) => ({ id, type: "condition", when, then: target, ...keys });

test("arguments stay text unless they are a lone tojson, and input is never a template", async () => {
  const folder = new Folder({ echo: ECHO, words: "echo two words" });
  const given = { n: 3, list: [1, { a: "<b>" }], text: `{{ 7 * 7 }} "'\\ $&` };
  const args = {
    n: "{{ input.n }}",
    list: "{{ input.list | tojson }}",
    deep: [{ t: "{{ input.text }}" }, 1, null],
    none: "{{ input.a.b }}",
    or: "{{ input.a | default('d') }}",
  };
  const run = await folder.flow(
    [
      tool("a", "echo", args, { output_key: "first" }),
      tool("b", "words", {}, { output_key: "second" }),
      agent("c", "{{ first.deep[0].t }}|{{ second }}", { output_key: "third" }),
    ],
    0,
    ...input(given),
  );
  const first = { n: "3", list: given.list, deep: [{ t: given.text }, 1, null], none: "", or: "d" };
  expect(run.outputs).toEqual({ input: given, first, second: "two words", third: "c 1" });
  expect(folder.prompt("c")).toBe(`${given.text}|two words`);
});

test("env_var is read in the attempt, and a secret reaches the tool and no file of horde's", async () => {
  const folder = new Folder({ echo: ECHO });
  const file = folder.file([
    tool(
      "a",
      "echo",
      {
        region: "{{ env_var('REGION') }}",
        token: "{{ env_var('HOOK_TOKEN') }}",
        none: "{{ env_var('NONE') }}",
      },
      { output_key: "got" },
    ),
  ]);
  const { stdout } = await folder.start(["run", file], {
    env: { REGION: "eu-central-1", HOOK_TOKEN: "very-secret-value" },
  }).ended;
  expect(JSON.parse(stdout).outputs.got).toEqual({ region: "eu-central-1", token: "***", none: "" });
  expect(folder.used()[0]).toContain("very-secret-value");
  const stored = readdirSync(folder.dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(
    stored.filter((entry) => readFileSync(join(entry.parentPath, entry.name)).includes("very-secret-value")),
  ).toEqual([]);
});

test("a reply must fit its schema, with retries", async () => {
  const folder = new Folder();
  const output_schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
  folder.agents({ a: says("no idea", '{"n":"x"}', 'Here:\n```json\n{"n": 4}\n```') });
  const step = (max) => [agent("a", "count", { output_schema, output_key: "got", retry: { max } })];
  expect(stepOf(await folder.flow(step(1), 1), "a").error).toContain("reply/n must be integer");
  expect((await folder.json(["resume", "last"])).outputs.got).toEqual({ n: 4 });
  folder.agents({ a: says('{"n": 9007199254740993}') });
  expect((await folder.flow(step(0))).outputs.got).toEqual({ n: "9007199254740993" });
});

test.each([
  [true, "yes end"],
  [false, "no end"],
])("a condition that is %s takes one branch", async (flag, order) => {
  const folder = new Folder();
  await folder.flow(
    [
      branch("if", "{{ input.flag }}", "yes", { else: "no" }),
      agent("yes", "p", { next: "end" }),
      agent("no"),
      agent("end"),
    ],
    0,
    ...input({ flag }),
  );
  expect(folder.order()).toBe(order);
});

test.each([
  [
    "without else, false skips the very next step",
    [branch("if", "{{ 'no' }}", "a"), agent("a"), agent("b")],
    0,
    "b",
  ],
  ["and else falls through", [branch("if", "{{ 1 }}", "b"), agent("a"), agent("b")], 0, "a b"],
  ["true in any case", [branch("if", " {{ 'TRUE' }}\n", "b"), agent("a"), agent("b")], 0, "b"],
  [
    "a jump back",
    [agent("a", "p", { output_key: "x" }), branch("if", "{{ x != 'a 3' }}", "a"), agent("b")],
    0,
    "a a a b",
  ],
  [
    "a jump into the middle of one",
    [
      agent("s", "p", { next: "b" }),
      agent("a"),
      agent("b", "p", { output_key: "x" }),
      branch("if", "{{ x == 'b 1' }}", "a"),
      agent("c"),
    ],
    0,
    "s b a b c",
  ],
  [
    "jumps in each pass of a loop",
    [
      loop("l", "{{ iteration == 2 }}", [
        agent("a", "p", { output_key: "x" }),
        branch("if", "{{ x in ['a 1', 'a 3'] }}", "a"),
        agent("b"),
      ]),
    ],
    0,
    "a a b a a b",
  ],
  ["a loop that runs out", [loop("l", "{{ false }}", [agent("a")]), agent("b")], 1, "a a a"],
  [
    "and one that may",
    [loop("l", "{{ false }}", [agent("a")], { on_max: "continue" }), agent("b")],
    0,
    "a a a b",
  ],
])("%s", async (_, steps, code, order) => {
  const folder = new Folder();
  await folder.flow(steps, code);
  expect(folder.order()).toBe(order);
});

test("endless jumps are an error", async () => {
  const run = await new Folder().flow([branch("a", true, "b"), branch("b", true, "a")], 1);
  expect(run.steps.filter(({ state }) => state === "succeeded")).toHaveLength(1000);
  expect(run.steps.find(({ error }) => error).error).toContain("1000 transitions");
});

test("items have their own scope and session, keep their order, and are collected", async () => {
  const folder = new Folder({ echo: ECHO });
  const steps = [
    tool("seed", "echo", { v: "outer" }, { output_key: "x" }),
    each(
      "all",
      "input.rows",
      [
        agent("open", "row {{ row.k }} {{ x.v }}", { session: "s" }),
        tool("set", "echo", { v: "{{ row.k }}" }, { output_key: "x" }),
        each(
          "cells",
          "row.cells",
          [tool("cell", "echo", { c: "{{ x.v }}{{ item }}" }, { output_key: "c" })],
          { output_key: "cells" },
        ),
        agent("close", "again", { session: "s" }),
      ],
      {
        item: "row",
        output_key: "rows",
        collect: {
          ks: "{{ results | map(attribute='x.v') | list | tojson }}",
          count: "{{ results | length }}",
        },
      },
    ),
  ];
  const { outputs } = await folder.flow(
    steps,
    0,
    ...input({
      rows: [
        { k: "b", cells: [1] },
        { k: "a", cells: [] },
      ],
    }),
  );
  expect(outputs).toEqual({
    input: expect.anything(),
    x: { v: "outer" },
    rows: [
      { x: { v: "b" }, cells: [{ c: { c: "b1" } }] },
      { x: { v: "a" }, cells: [] },
    ],
    ks: ["b", "a"],
    count: "2",
  });
  expect(folder.prompt("close", 2)).toContain("row a outer");
  expect(folder.prompt("close", 2)).not.toContain("row b");
});

test("items run side by side up to their concurrency", async () => {
  const folder = new Folder();
  const ids = [1, 2, 3, 4, 5, 6];
  folder.configure({
    meet: `: > '${folder.root}'/flag-$(echo "$ARGS" | tr -dc 0-9); ${ids.map((id) => folder.flag(id).wait).join("; ")}`,
  });
  await folder.flow(
    [each("all", "input", [tool("t", "meet", { n: "{{ item }}" })], { concurrency: 6 })],
    0,
    ...input(ids),
  );
});

test.each([
  [{ a: 1 }, "not an array"],
  [[1, 2, 3], "max_items"],
])("a list that is %j fails before any item", async (list, cause) => {
  const folder = new Folder();
  const run = await folder.flow([each("all", "input", [agent("a")], { max_items: 2 })], 1, ...input(list));
  expect([stepOf(run, "all").error, folder.calls()]).toEqual([expect.stringContaining(cause), []]);
});

test("a failed item stops the run, and a resume takes up the items that are left", async () => {
  const folder = new Folder({ work: "test $N != 2" });
  const run = await folder.flow(
    [each("all", "input", [agent("a"), tool("t", "work", { n: "{{ item }}" })]), agent("z")],
    1,
    ...input([1, 2, 3]),
  );
  expect([outcomes(run).all, outcomes(run).z, folder.order()]).toEqual(["failed", "blocked", "a a"]);
  await folder.json(["resume", "last"]);
  expect([folder.order(), folder.used().join("").replace(/\D/g, "")]).toEqual(["a a a z", "1223"]);
});

test("a loop keeps its session and its outputs, and a failure in it is taken up in its own pass", async () => {
  const folder = new Folder({ tests: `test $N != 2 || exit 1; echo $N` });
  const body = [
    agent("act", "try {{ iteration }} after {{ seen }}", { session: "s" }),
    tool("t", "tests", {}, { output_key: "seen" }),
  ];
  await folder.flow([loop("fix", "{{ seen > 2 }}", body, { output_key: "last" })], 1);
  expect((await folder.json(["resume", "last"])).outputs).toEqual({ input: {}, seen: 3, last: { seen: 3 } });
  expect([folder.order(), folder.prompt("act", 2)]).toEqual([
    "act act",
    expect.stringMatching(/try 1 after.*try 2 after 1$/s),
  ]);
});

test("retry and timeout_secs hold for a group as a whole", async () => {
  const folder = new Folder({ work: "test $N != 2", slow: "sleep 60" });
  const run = await folder.flow(
    [each("all", "input", [tool("t", "work")], { retry: { max: 1, backoff_secs: 0.1 }, output_key: "r" })],
    0,
    ...input([1, 2]),
  );
  expect([folder.used().length, run.outputs.r]).toEqual([4, [{}, {}]]);
  const late = await folder.flow(
    [loop("l", true, [tool("t", "slow", {}, { retry: { max: 5 } })], { timeout_secs: 0.3 })],
    1,
  );
  expect(stepOf(late, "l[1].t").error).toContain('"l" timed out');
});

test("verify runs every check, and a negative result is no failure", async () => {
  const folder = new Folder({ report: `echo '{"a/b":[0,{"x":1}]}'`, broken: `echo '{"ok":true}'; false` });
  folder.agents({ "v.6": says('{"passed":true}'), "v.7": says("fine") });
  const test = (tool, expect) => ({ type: "tool", tool, expect });
  const checks = [
    test("report"),
    test("report", { pointer: "/a~1b/1", equals: { x: 1 } }),
    test("report", { pointer: "/a~1b/0" }),
    test("report", { pointer: "/none", truthy: false }),
    test("broken", { pointer: "/ok" }),
    ...[1, 2].map(() => ({ type: "agent", template: "reviewer", prompt: "good?" })),
  ];
  const run = await folder.flow([
    { id: "v", type: "verify", checks, output_key: "all" },
    { id: "w", type: "verify", checks: checks.slice(1, 3), require: "any", output_key: "any" },
  ]);
  expect(run.outputs.all.checks.map(({ passed }) => passed)).toEqual([
    true,
    true,
    false,
    false,
    false,
    true,
    false,
  ]);
  expect([run.outputs.all.passed, run.outputs.any.passed, outcomes(run).v]).toEqual([
    false,
    true,
    "succeeded",
  ]);
});

const saga = (keys = {}) => ({
  id: "order",
  type: "saga",
  saga_id: "order-{{ input.id }}",
  output_key: "done",
  steps: [
    ...["a", "b"].map((n) => ({
      tool: "take",
      args: { n },
      compensate: { tool: "give", args: { n: `${n}{{ input.id }}` } },
    })),
    { tool: "pay" },
  ],
  ...keys,
});
const brief = (folder) =>
  folder
    .used()
    .map((line) => line.replace(/[ {}":]|\bn\b/g, ""))
    .join(" ");

test("a saga is undone last first, goes on past a failed undo, and runs again on a resume", async () => {
  const folder = new Folder({
    take: 'echo "$HORDE_IDEMPOTENCY_KEY"',
    give: "test $N != 1",
    pay: "test $N = 2",
  });
  const run = await folder.flow([saga()], 1, ...input({ id: 7 }));
  expect([stepOf(run, "order").error, outcomes(run)["order.1"], run.warnings]).toEqual([
    "saga 'order-7' failed and was rolled back",
    "compensated",
    [expect.stringContaining("could not be undone")],
  ]);
  const { outputs, task } = await folder.json(["resume", "last"]);
  expect(brief(folder)).toBe("takea takeb pay giveb7 givea7 giveb7 takea takeb pay");
  expect(outputs.done).toEqual([`wf:${task}:order.1:1`, `wf:${task}:order.2:1`, ""]);
});

test("a saga that has succeeded stands, whatever fails later; one with retry starts over", async () => {
  const folder = new Folder({ take: "", give: "", pay: "test $N = 2" });
  await folder.flow([saga({ retry: { max: 1 } }), tool("later", "pay")], 1);
  expect(brief(folder)).toBe("takea takeb pay giveb givea takea takeb pay pay");
});

test("a saga's rollback survives a kill", async () => {
  const folder = new Folder();
  const undoing = folder.flag("undoing");
  folder.configure({ take: "", pay: "false", give: `test $N != 2 || { ${undoing.set}; sleep 60; }` });
  const owner = folder.start(["run", folder.file([saga()])]);
  await undoing.raised();
  owner.child.kill("SIGKILL");
  await owner.ended;
  await folder.json(["resume", "last", "--automatic"], 1);
  expect(brief(folder)).toBe("takea takeb pay giveb givea givea");
});

test("a call whose idempotency key has succeeded is not made again, side by side or by a later task", async () => {
  const folder = new Folder({ charge: "sleep 0.1; echo $N" });
  const steps = [
    each(
      "all",
      "input",
      [tool("t", "charge", {}, { idempotency_key: "order-{{ item }}", output_key: "n" })],
      { concurrency: 3, output_key: "r" },
    ),
  ];
  expect((await folder.flow(steps, 0, ...input([1, 1, 1]))).outputs.r).toEqual(Array(3).fill({ n: 1 }));
  expect((await folder.flow(steps, 0, ...input([1, 2]))).outputs.r).toEqual([{ n: 1 }, { n: 2 }]);
});

test("the deadline is tested between steps, and a resume does not move it", async () => {
  const folder = new Folder({ slow: "sleep 2.1" });
  const run = await folder.flow({ timeout_secs: 2, steps: [tool("a", "slow"), agent("b")] }, 1);
  expect([run.reason, outcomes(run)]).toEqual([
    expect.stringMatching(/^timeout/),
    { a: "succeeded", b: "blocked" },
  ]);
  await folder.json(["resume", "last"], 1);
  expect(folder.calls()).toEqual([]);
});

test("a task that dies after three automatic resumes is set aside, and a person may still resume it", async () => {
  const folder = new Folder({ crash: "test $N = 5 || kill -9 $PPID" });
  await folder.horde("run", folder.file([tool("a", "crash")]));
  for (let count = 2; count <= 4; count++) {
    await folder.horde("resume", "last", "--automatic");
    await eventually(() => folder.used().length === count);
  }
  for (const _ of [1, 2])
    expect((await folder.json(["resume", "last", "--automatic"], 1)).reason).toContain(
      "resume limit exceeded",
    );
  expect(folder.used()).toHaveLength(4);
  await folder.json(["resume", "last"]);
});

const sagaForEach = (tools, keys = {}) => ({
  id: "e",
  type: "for_each",
  over: "input",
  steps: [
    {
      id: "s",
      type: "saga",
      saga_id: "{{ item }}",
      steps: tools.map((name) => ({ tool: name, args: { n: "{{ item }}" } })),
    },
  ],
  ...keys,
});

test("past the deadline a saga that has begun ends, and no other begins", async () => {
  const folder = new Folder({ slow: "sleep 2.1", last: "true" });
  const saga = (id) => ({ id, type: "saga", steps: [{ tool: "slow" }, { tool: "last" }] });
  const run = await folder.flow({ timeout_secs: 2, steps: [saga("a"), saga("b")] }, 1);
  expect([run.reason, folder.used()]).toEqual([expect.stringMatching(/^timeout/), ["slow {}", "last {}"]]);
});

test("the deadline does not wait for the end of a backoff", async () => {
  const retry = { max: 1, backoff_secs: 3600 };
  const run = await new Folder({ no: "false" }).flow(
    { timeout_secs: 1, steps: [tool("a", "no", {}, { retry })] },
    1,
  );
  expect(run.reason).toMatch(/^timeout/);
});

test("after a failure, sagas that were waiting for a slot are left to the resume", async () => {
  const folder = new Folder({ pay: "test $N != 1" });
  await folder.flow([sagaForEach(["pay"], { concurrency: 3 })], 1, "--args", "[1,2,3]", "--concurrency", "1");
  expect(folder.used()).toEqual(['pay {"n":"1"}']);
  await folder.json(["resume", "last"]);
  expect(folder.used().slice(1).sort()).toEqual([1, 2, 3].map((n) => `pay {"n":"${n}"}`));
});

test("env_var takes an author and keywords for no secrets", async () => {
  const folder = new Folder();
  const env = { GIT_AUTHOR_NAME: "Ada Lovelace", KEYWORDS: "engine, loom", AUTHORIZATION: "Bearer 12345678" };
  const prompt = Object.keys(env)
    .map((name) => `{{ env_var('${name}') }}`)
    .join("|");
  await folder.start(["run", folder.file([agent("a", prompt)])], { env }).ended;
  expect(folder.prompt("a").trim()).toBe("Ada Lovelace|engine, loom|***");
});

test("errors speak of what the file says", async () => {
  const folder = new Folder({ ok: "true" });
  const endless = await folder.flow([loop("l", "{{ input.done }}", [tool("t", "ok")])], 1);
  expect(stepOf(endless, "l").error).toContain("{{ input.done }} never held");
  const missing = await folder.flow([sagaForEach(["ok"], { over: "input.itms" })], 1);
  expect(stepOf(missing, "e").error).toContain("input.itms, which is not there");
  const { outputs } = await folder.flow([
    { id: "v", type: "verify", tool: "ok", args: { n: "{{ 1 // 0 }}" }, output_key: "v" },
  ]);
  expect(outputs.v.checks[0].error).toContain("a template failed");
});

test("a dry run fills in the templates that read only the input", async () => {
  const steps = [
    agent("a", "Fix {{ input.bug | upper }}", { output_key: "fix" }),
    agent("b", "{{ input.bug }} {{ fix }}"),
    tool("c", "t", { n: "{{ input.n | tojson }}", home: "{{ env_var('HOME') }}" }),
  ];
  const dry = await new Folder({ t: "true" }).flow(steps, 0, "--dry-run", "--args", '{"bug":"leak","n":2}');
  expect(dry.steps.map(({ prompt, call }) => prompt ?? call)).toEqual([
    "Fix LEAK",
    "{{ input.bug }} {{ fix }}",
    `t {"n":2,"home":"{{ env_var('HOME') }}"}`,
  ]);
});
