import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../src/operations/compile.js";
import { canonicalJson } from "../../src/plan/hash.js";
import { fileOf, toml, USER_SETTINGS, withSkills, withSteps } from "./folder.js";

/** Lock files hold these. If one changes, give the built-in a new version: never edit a line, replace it. */
const RELEASED_PINS = {
  "builtin:fix-round@1.0.0": "50e65ddbcd7c1e1f97bc60723c6029e100a13b4beaaa8f9770814fe23820b303",
  "each-package@1.1.0": "5e0ba4661589a3ac8af29551886fe663282cd4d160ffcd4d4294c133c49e6d2b",
  "fix-until-green@1.0.0": "7ddcf64d006d0ecf3ea2f3f764229c893875b75577f7a23c226b877c9fdf4615",
  "github-actions@1.0.0": "536df369ff54b63f8a9d4319862282b17052a8bf60cab497a23e2c606e2fd10b",
  "nextjs@1.0.0": "8e6db340aa6bc22c4f0cd7c3c3694d55b5431a2121488c30f93e1164e14ae610",
  "local-implementation@1.0.0": "40508ffe1cdb0556937010e583b27203b0a3615c73adee4970ab57dfb91e072f",
  "simulated@1.0.0": "0b41a8453fadac68bd91b53afa51a9cf4798e0ed341ffdc967306fc2b0c6091f",
};

test("a built-in keeps its meaning for as long as it keeps its version", async () => {
  const folder = withSkills();
  const pins = {};
  for (const { name } of (await folder.validateAll()).templates)
    Object.assign(pins, (await folder.validate(name)).pins);
  expect(pins).toEqual(RELEASED_PINS);
});

test("the plan hash is the SHA-256 of bytes whose shape does not change", async () => {
  const folder = withSteps([{ id: "a" }, { id: "b", needs: ["a"], instructions: "{{task}} ${a.result}" }]);
  const { bytes, plan_hash } = await compile({ ...folder.place, template: "main", objective: "é" });
  expect(bytes).toMatchInlineSnapshot(
    `"{"format":1,"inputs":{"task":"é"},"outputs":{},"pins":{"main@1":"a48141d67bcc5097fc669a8fb8d9b08062b01e300960c1abb174c516a18544b0"},"steps":[{"do":{"kind":"agent","with":{}},"id":"a"},{"do":{"kind":"agent","with":{"instructions":{"args":["é ",{"path":["result"],"step":"a"}],"op":"text"}}},"id":"b","needs":[{"step":"a"}]}]}"`,
  );
  expect(plan_hash).toBe(`sha256:${createHash("sha256").update(bytes).digest("hex")}`);
});

test("canonical JSON orders keys by UTF-16 units and writes numbers as RFC 8785 does", () => {
  const value = { "\uFB33": 1e21, "😀": 0.000001, 9: -0, 10: "\u001f\n", absent: undefined };
  expect(canonicalJson(value)).toBe('{"10":"\\u001f\\n","9":0,"😀":0.000001,"\uFB33":1e+21}');
  const odd = '{"a":[{"10":{"x":1,"y":2},"2":[]}],"b":{"A":0,"__proto__":{"c":null},"toJSON":1}}';
  const shuffled = '{"b":{"toJSON":1,"__proto__":{"c":null},"A":0},"a":[{"2":[],"10":{"y":2,"x":1}}]}';
  expect(canonicalJson(JSON.parse(shuffled))).toBe(odd);
});

const identityOf = async (folder, template = "main", values = {}) => {
  const { plan, plan_hash } = await compile({ ...folder.place, template, ...values });
  return { pin: Object.values(plan.pins)[0], hash: plan_hash };
};

test("no path, setting or spelling of a placeholder enters a pin or the hash", async () => {
  const steps = (keys) => [{ id: "a" }, { id: "b", needs: ["a"], ...keys }];
  const plain = withSteps(steps({ instructions: "{{task}} ${a.result}", scope: ["src"] }), {
    inputs: ["task"],
  });
  const other = withSkills({
    "flow.toml": toml("main", steps({ instructions_file: "b.md", scope: ["./src/"] }), {
      inputs: { task: {} },
    }),
    "b.md": "<<task>> $<a.result>",
    [USER_SETTINGS]: 'concurrency = 1\n[fallbacks]\nworker = "codex"',
  });
  expect(await identityOf(other, "flow.toml")).toEqual(await identityOf(plain));
});

test("the objective changes the hash but no pin", async () => {
  const folder = withSkills();
  const [a, b] = await Promise.all(
    ["a", "b"].map((objective) => identityOf(folder, "simulated", { objective })),
  );
  expect(a.pin).toBe(b.pin);
  expect(a.hash).not.toBe(b.hash);
});

test("editing an included template or its prompt changes its own pin and the hash", async () => {
  const folder = withSteps([{ id: "x", template: "child" }]);
  folder.template("child", [{ id: "a", instructions_file: "a.md" }]);
  const before = await folder.write(".horde/templates/a.md", "one").validate();
  const after = await folder.write(".horde/templates/a.md", "two").validate();
  expect(Object.keys(after.pins).filter((key) => after.pins[key] !== before.pins[key])).toEqual(["child@1"]);
  expect(after.plan_hash).not.toBe(before.plan_hash);
});

/** For each key, values that all mean something different. The first may be left out, unless the key is required. */
const TOP = {
  version: ["1", "1.0"],
  inputs: [[], { n: { default: "a" } }, { n: { default: "b" } }, { n: { default: "a", choices: ["a"] } }],
  outputs: [{}, { out: "a.result" }, { out: "a.error" }, { other: "a.result" }],
  fallbacks: [{}, { worker: "codex" }, { worker: "claude" }],
};
const STEP = {
  id: ["z", "Z"],
  kind: ["agent"],
  needs: [["a"], ["a", "b"]],
  join: ["all", "any"],
  role: ["worker", "reviewer"],
  instructions: ["", "x", "x ", "x\ny", "{{task}}", "{{{{task}}}}", "example task", "${a.result}"],
  acceptance: [[], ["a", "b"], ["b", "a"], ["a,b"]],
  scope: [[], ["."], ["src"]],
  protect: [[], ["src"]],
  artifacts: [[], ["src"]],
  tools: [[], ["search"]],
  skills: [[], ["db"]],
  locks: [[], ["db"]],
  env: [{}, { A: "1", B: "2" }, { A: "2", B: "1" }],
  output_types: [{}, { n: "number" }, { n: "integer" }],
  checks: [[], [["a", "b"]], [["a"], ["b"]], [["a b"]]],
  must_change: [false, true],
  attempts: [1, 2],
  backoff_seconds: [0, 2],
  timeout_seconds: [2, 2.5],
};
const VALUES = { ...TOP, ...STEP };
const REQUIRED = ["version", "id", "needs", "timeout_seconds"];

/** Which of its values each key has. */
const meaning = fc.record(
  Object.fromEntries(Object.entries(VALUES).map(([key, values]) => [key, fc.nat(values.length - 1)])),
);
const style = fc.record({
  order: fc.shuffledSubarray(Object.keys(VALUES), { minLength: Object.keys(VALUES).length }),
  spelledOut: fc.subarray(Object.keys(VALUES)),
  gap: fc.constantFrom("", " ", " \t "),
  comment: fc.constantFrom("", " # note", "\n\n# [[steps]]"),
  description: fc.constantFrom("", 'description = "for people"'),
  lineEnd: fc.constantFrom("\n", "\r\n"),
  bom: fc.constantFrom("", "\uFEFF"),
  otherForm: fc.boolean(),
});

function written(chosen, { order, spelledOut, gap, comment, description, lineEnd, bom, otherForm }) {
  const pair = (key, value) => `${otherForm ? `"${key}"` : key}${gap}=${gap}${literal(value)}`;
  const literal = (value) => {
    if (Array.isArray(value)) return `[${gap}${value.map(literal).join(`,${gap}`)}]`;
    if (typeof value === "string" && otherForm) return `'''\n${value}'''`;
    if (typeof value !== "object") return JSON.stringify(value);
    const pairs = Object.entries(value).map(([key, item]) => pair(key, item));
    return `{${(otherForm ? pairs.reverse() : pairs).join(",")}}`;
  };
  const linesOf = (table) =>
    order
      .filter((key) => key in table && (chosen[key] > 0 || [...REQUIRED, ...spelledOut].includes(key)))
      .map((key) => gap + pair(key, table[key][chosen[key]]) + comment);
  const steps = ['[[steps]]\nid = "a"', '[[steps]]\nid = "b"', "[[steps]]", description, ...linesOf(STEP)];
  return bom + ['name = "main"', description, ...linesOf(TOP), ...steps].join("\n").replaceAll("\n", lineEnd);
}

test("key order, spacing, comments, descriptions, a BOM, CRLF and spelled-out defaults change nothing", async () => {
  const folder = withSkills();
  const identity = (chosen, how) => identityOf(folder.write(fileOf("main"), written(chosen, how)));
  await fc.assert(
    fc.asyncProperty(meaning, style, style, async (chosen, one, other) => {
      expect(await identity(chosen, one)).toEqual(await identity(chosen, other));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("any change of meaning changes the pin and the hash", async () => {
  const folder = withSkills();
  await fc.assert(
    fc.asyncProperty(meaning, style, async (chosen, how) => {
      for (const [key, values] of Object.entries(VALUES)) {
        const hashes = new Set();
        for (const index of values.keys()) {
          const { pin, hash } = await identityOf(
            folder.write(fileOf("main"), written({ ...chosen, [key]: index }, how)),
          );
          hashes.add(pin).add(hash);
        }
        expect(hashes.size, key).toBe(2 * values.length);
      }
    }),
    { seed: 1, numRuns: 8 },
  );
});
