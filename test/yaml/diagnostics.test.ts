import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { BIN } from "../support/project.js";
import { ask, Folder } from "./support.js";

/** The first step is on line 2, or after `top`. */
const file = (steps: string[], top = "") =>
  `${top}steps:\n${steps.map((step) => `  - { ${step} }\n`).join("")}`;
const hydra = (...steps: string[]) => file(steps.map((step) => `prompt: p, id: ${step}`));
const second = (...steps: string[]) => `${hydra(...steps)}version: 2\n`;
const agentOs = (...steps: string[]) => file(steps.map((step) => `id: ${step}`));
const AGENT = "type: agent, template: worker";

test.each(
  [
    [hydra("a", "a"), "duplicate-step@3"],
    [hydra("a, after: b", "c, resume: d"), "unknown-step@2 unknown-step@3"],
    [hydra("a", "b, resume: a", "c, resume: a"), "invalid-value@4"],
    [hydra("a, routes: [{ if: success, goto: $done }]"), "unknown-step@2"],
    [hydra("a, check: { routes: [{ match: x, goto: [b] }] }"), "unknown-step@2"],
    [hydra("a", "b, trigger: route"), "?unreachable-step@3"],
    [hydra("a", "b, after: a, max_iterations: null, routes: [{ if: failure, goto: a }]"), "missing-key@3"],
    [hydra("a, when: 'len(inputs.x)'"), "bad-reference@2 invalid-value@2"],
    [hydra(`a, when: "'a' < 'b'"`), "invalid-value@2"],
    [
      hydra("a, check: {}", "b, check: { success_pattern: x, routes: [{ match: x, goto: $end }] }"),
      "missing-key@2 misplaced-key@3",
    ],
    [hydra("a, inject: '*.md'"), "?bad-reference@2"],
    [hydra("a, check: { success_pattern: '(x' }"), "invalid-value@2"],
    [hydra("a, check: { sucess_pattern: x }"), "unknown-key@2"],
    [hydra("a, after: b", "b, after: a"), "cycle@2"],
    [hydra("a, output: ../a.md", "b, output: /etc/b"), "invalid-value@2 invalid-value@3"],
    [hydra("a, routes: [{ if: max_iterations, goto: $end }]"), "?misplaced-key@2"],
    [hydra("a, routes: [{ if: failure, goto: a }, { if: max_iterations, goto: a }]"), "invalid-value@2"],
    [hydra("a, routes: [{ if: failure, goto: b }]", "b"), "?invalid-value@2"],
    [hydra("a, verdict: [A]"), "unknown-key@2"],
    [
      file(["id: a, prompt: '{{ inputs.x }} {{ inputs.y }}'"], "inputs: { x: {}, z: { required: yes } }\n"),
      "missing-input@1 missing-input@3 unknown-input@3",
    ],
    [file(["id: a, promt: p"]), "unknown-key@2"],
    [file(["id: a"], "defaults: { max_turns: 3 }\n"), "unknown-key@1 missing-key@3"],
    ["name: x\nsteps: []\n", "invalid-value@2"],
    [second("a, trigger: route"), "unknown-key@2"],
    [second("a, output: x", "b, output: ./x"), "invalid-value@3"],
    [second("a", "b, resume: a", "c, resume: a"), "invalid-value@4"],
    [
      second("a, verdict: [GO]", `b, when: "steps.a.verdict == 'G0'"`, "c, when: steps.b.verdict"),
      "invalid-value@3 bad-reference@4",
    ],
    [
      `${second("a")}loops:\n${["x", "y"].map((id) => `  - { id: ${id}, body: a, until: true, max_rounds: 1 }\n`).join("")}`,
      "unsupported-flow@6",
    ],
    [agentOs(`a, ${AGENT}, prompt: p, output_kye: x`), "unknown-key@2"],
    [agentOs(`a, ${AGENT}, prompt: p, until: x`), "misplaced-key@2"],
    [agentOs("a, type: agnet"), "invalid-value@2"],
    [agentOs("a, type: agent, template: nobody, prompt: p"), "unknown-role@2"],
    [
      agentOs(`a, ${AGENT}, prompt: '{{ input.x'`, `b, ${AGENT}, prompt: '{{ input | tojsn }}'`),
      "invalid-value@2 invalid-value@3",
    ],
    [
      agentOs(`a, ${AGENT}, prompt: '{{ inptu.x }}{% for v in input %}{{ v }}{% endfor %}'`),
      "?bad-reference@2",
    ],
    [
      agentOs(
        `a, ${AGENT}, prompt: p, output_schema: { type: objekt }`,
        `b, ${AGENT}, prompt: p, output_schema: { requried: [] }`,
      ),
      "invalid-value@2 invalid-value@3",
    ],
    [
      agentOs("a, type: tool, tool: nothing", "b, type: tool, tool: read_file, args: { file: x }"),
      "invalid-value@2 missing-key@3 unknown-key@3",
    ],
    [
      agentOs("a, type: condition, when: input.x, then: b", "a, type: tool, tool: list_files, next: c"),
      "invalid-value@2 unknown-step@2 duplicate-step@3 unknown-step@3",
    ],
    [
      agentOs("a, type: for_each, over: things, steps: [{ id: b, type: tool, tool: list_files, next: a }]"),
      "bad-reference@2 unknown-step@2",
    ],
    [agentOs("a, type: loop, body: [{ id: b, type: verify }]"), "missing-key@2 missing-key@2 missing-key@2"],
    [
      agentOs(`a, type: tool, tool: run_command, args: { command: 'echo $(( {{ input.n }} ))' }`),
      "unsafe-substitution@2",
    ],
    ["steps:\n  - id: a\n    prompt: {{ inputs.x }}\n", "syntax@3"],
    ["steps:\n\t- id: a\n", "syntax@2"],
    ["name: a\nname: b\n", "syntax@2"],
    ["steps: &a [*a]\n", "too-large@1"],
    [`steps: ${"[".repeat(100_000)}${"]".repeat(100_000)}`, "too-large@1"],
    ["", "invalid-value@1"],
  ].map(([text, expected]) => ({ text, expected, title: text.slice(0, 90) })),
)("$title gives $expected", async ({ text, expected }) => {
  expect((await new Folder().problems(text)).join(" ")).toBe(expected);
});

test.each([
  ["lists", (level) => `a${level}: &a${level} [${Array(9).fill(`*a${level - 1}`)}]`],
  ["merges", (level) => `a${level}: &a${level} { <<: [${Array(9).fill(`*a${level - 1}`)}] }`],
])("an alias bomb of %s is too large", async (_, line) => {
  const text = ["a0: &a0 { x: y }", ...Array.from({ length: 30 }, (_, at) => line(at + 1))].join("\n");
  expect(await new Folder().problems(text)).toEqual([expect.stringMatching(/^too-large@/)]);
});

test("loops nest 64 deep, and no deeper", async () => {
  const nested = (depth) =>
    hydra(
      ...Array.from({ length: 2 * depth }, (_, at) => {
        const back =
          at >= depth && `max_iterations: 2, routes: [{ if: failure, goto: s${2 * depth - 1 - at} }]`;
        return [`s${at}`, at > 0 && `after: s${at - 1}`, back].filter(Boolean).join(", ");
      }),
    );
  expect(await new Folder().problems(nested(64))).toEqual([]);
  expect(await new Folder().problems(nested(65))).toEqual(["too-large@67"]);
});

test("an anchor may be used by a thousand steps, and a mistake in it is shown where it stands", async () => {
  const steps = (keys) =>
    `steps:\n  - &base\n    id: s\n    ${keys}\n${Array.from({ length: 1000 }, (_, at) => `  - { <<: *base, id: s${at} }\n`).join("")}`;
  const folder = new Folder();
  expect((await folder.check(steps("prompt: p"))).steps).toHaveLength(1001);
  expect(await folder.problems(steps("promt: p"))).toEqual(["unknown-key@4"]);
});

test.each([
  [
    'steps: [{ id: a, prompt: "x\\ny\\n", after: [] }]',
    "\uFEFF# note\r\nversion: 1\r\nname: flow\r\nworkdir: .\r\ndefaults: { retry: 0 }\r\nsteps:\r\n  - prompt: |\r\n      x\r\n      y\r\n    trigger: dag\r\n    id: a\r\n",
  ],
  [
    "steps: [{ id: a, type: tool, tool: list_files }]",
    "description: d\ndurable: false\nsteps: [{ tool: list_files, args: {}, retry: { max: 0 }, type: tool, id: a }]",
  ],
])("the way a file is saved changes neither its pin nor its plan", async (plain, saved) => {
  const folder = new Folder();
  const [a, b, other] = [
    await folder.check(plain),
    await folder.check(saved),
    await folder.check(plain.replace("id: a", "id: b")),
  ];
  expect([b.pins, b.plan_hash]).toEqual([a.pins, expect.stringContaining(a.plan_hash)]);
  expect(other.pins).not.toEqual(a.pins);
});

test.each([
  ["inputs.a == 'x' and not inputs.none", true],
  ["{{ 'b' in inputs.long }}", true],
  ["inputs.long not in 'xabc'", false],
  ["inputs.no", true],
  ["inputs.one == 1", false],
  ["(inputs.none or 'x') == inputs.a or False", true],
])("when: %s is %s, as in Python", async (when, holds) => {
  const inputs = {
    a: { default: "x" },
    none: {},
    long: { default: "abc" },
    no: { default: "false" },
    one: { default: 1 },
  };
  const { steps } = await new Folder().check({ inputs, steps: [ask("s", { when })] });
  expect(steps[0].control).toBe(holds ? undefined : "if false");
});

test("validate reads YAML and MiniJinja only for a file that needs them", () => {
  const folder = new Folder();
  const spy = `const fs = require("fs"), read = fs.readFileSync; fs.readFileSync = (...args) => (console.error("read " + args[0]), read(...args));`;
  const read = (target) =>
    spawnSync(process.execPath, ["--require", folder.write("../spy.cjs", spy), BIN, "validate", target], {
      cwd: folder.repo,
      env: folder.env,
      encoding: "utf8",
    }).stderr;
  expect(read("nextjs")).not.toMatch(/yaml\.cjs|minijinja/);
  const listing = (path) =>
    read(folder.file(agentOs(`a, type: tool, tool: list_files, args: { path: "${path}" }`)));
  expect(listing("{{ input.path }}")).not.toMatch(/minijinja/);
  expect(listing("{{ input.path or '.' }}")).toMatch(/yaml\.cjs.*minijinja/s);
});

test.each([
  ["resume one another", 2, (at) => `resume: s${at - 1}`],
  ["share a handler, in a row", 1, (at) => `after: s${at - 1}, routes: [{ if: failure, goto: handler }]`],
  ["share a handler, side by side", 1, () => "routes: [{ if: failure, goto: handler }]"],
  ["are each a loop", 1, (at) => `after: s${at - 1}, routes: [{ if: failure, goto: s${at} }]`],
])("thousands of steps that %s are read in seconds", (_, version, keys) => {
  const steps = Array.from({ length: 6000 }, (_, at) => `s${at + 1}, ${keys(at + 1)}`);
  const text = version === 1 ? hydra("s0", ...steps, "handler, trigger: route") : second("s0", ...steps);
  const folder = new Folder();
  // A process of its own, since the test's timeout cannot stop a computation.
  const { status } = spawnSync(process.execPath, [BIN, "validate", folder.file(text)], {
    cwd: folder.repo,
    env: folder.env,
    stdio: "ignore",
    timeout: 20_000,
    killSignal: "SIGKILL",
  });
  expect(status).toBe(0);
});

test.each([
  [hydra(`a, when: "inputs.x in ('a', 'b')"`), /inputs.level == 'high'/],
  [second("a, when: high"), /steps.ID.verdict/],
  [`workdir: ~/out\n${hydra("a")}`, /write the path out/],
])("%j gets a hint that works", async (text, hint) => {
  expect((await new Folder().check(text)).diagnostics.at(-1)!.hint).toMatch(hint);
});

const WITH_SCHEMA =
  "steps: [{ id: a, type: agent, template: worker, prompt: p, output_schema: { type: object } }]";

test.for([hydra("a"), WITH_SCHEMA])("the built library reads %j", (text) => {
  const folder = new Folder();
  const script = `const { validate } = await import(process.argv[1]);
    console.log((await validate({ template: process.argv[2] })).ok);`;
  const library = new URL("../../dist/lib/index.js", import.meta.url).href;
  const args = ["--input-type=module", "--eval", script, library, folder.file(text)];
  const { stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder.repo,
    env: folder.env,
    encoding: "utf8",
  });
  expect(stdout + stderr).toBe("true\n");
});
