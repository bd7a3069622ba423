import { describe, expect, test } from "vitest";
import { Folder, fileOf, marked, withSteps } from "./folder.js";

const HEAD = 'name = "main"\nversion = "1"\n';
const step = (id, ...lines) => `[[steps]]\nid = "${id}"\n${lines.map((line) => `${line}\n`).join("")}`;
const one = (...lines) => HEAD + step("a", ...lines);
const afterA = (...lines) => one() + step("b", ...lines);
const top = (text) => `${HEAD}${text}\n${step("a")}`;
const command = (...lines) => one('kind = "command"', ...lines);
const environment = (...lines) => one('kind = "environment"', "[steps.environment]", ...lines);
const START_AND_TEST = ['start = ["x"]', 'test = ["x"]'];

const CHILD = `name = "child"\nversion = "1"\n[inputs.size]\nchoices = ["small", "large"]
[outputs]\nanswer = "last.result"\n${step("first")}${step("last", 'needs = ["first"]')}`;
const including = (...lines) => one('template = "child"', 'inputs = { size = "small" }', ...lines);

/** A template with one mistake at its `‸`, and part of the hint. Nothing else may be reported. */
const MISTAKES = {
  syntax: [
    [top("description = ‸no quotes"), "strings need quotes"],
    [top("description = ‸“curly”"), "straight quotes"],
    [top("‸<<<<<<< HEAD"), "merge conflict"],
    [`‸\`\`\`toml\n${one()}`, "code fence"],
    [top('‸version = "2"'), "set once"],
  ],
  "unknown-key": [
    [top('‸descripton = "x"'), '"description"'],
    [top('[inputs.task]\n‸defualt = "x"'), '"default"'],
    [one("‸atempts = 2"), '"attempts"'],
    [one('‸prompt = "x"'), '"instructions"'],
    [one("‸constructor = 1"), "remove it"],
    [afterA('needs = ["a"]', 'when = { step = "a", status = "failed", ‸unless = 1 }'), "step, status"],
    [environment(...START_AND_TEST, '‸redy_url = "x"'), '"ready_url"'],
    [environment('start = ["x"]', '‸tets = ["x"]'), '"test"'],
    [command('‸comand = ["x"]'), '"command"'],
    [one('‸type = "command"', 'command = ["x"]'), '"kind"'],
    [afterA('‸depends_on = ["a"]', 'instructions = "${a.result}"'), '"needs"'],
    [`${HEAD}‸input = ["n"]\n${step("a", 'instructions = "{{n}}"')}`, '"inputs"'],
  ],
  "missing-key": [
    [`‸version = "1"\n${step("a")}`, "name ="],
    [`‸name = "main"\n${step("a")}`, "version ="],
    [`‸${HEAD}[outputs]\nresult = "a.result"`, "[[steps]]"],
    [`${HEAD}[[‸steps]]\nrole = "planner"`, "id ="],
    [afterA('needs = ["a"]', 'when = ‸{ step = "a" }'), '"failed"'],
    [one('kind = ‸"environment"'), "[steps.environment]"],
    [one('kind = "environment"', '‸environment = { start = ["x"] }'), "test ="],
  ],
  "invalid-value": [
    [`name = "main"\nversion = ‸1.0\n${step("a")}`, "in quotes"],
    [`name = "main"\nversion = ‸2024-01-01\n${step("a")}`, "in quotes"],
    [`${HEAD}steps = ‸[]`, "give it a value"],
    [`${HEAD}[‸steps]\nid = "a"`, "[[steps]]"],
    [`${HEAD}steps = [‸"a"]`, "a table"],
    [`${HEAD}[[steps]]\nid = ‸1\n${step("b", 'needs = ["1"]')}`, "in quotes"],
    [`${HEAD}inputs = ‸"n"\n${step("a", 'instructions = "{{n}}"')}`, '["n"]'],
    [`${HEAD}inputs = ["n", ‸"a b"]\n${step("a", 'instructions = "{{n}}"')}`, "letters"],
    [top("[inputs.n]\ndefault = ‸3"), "in quotes"],
    [top('[inputs.n]\nchoices = ["small"]\ndefault = ‸"smal"'), '"small"'],
    [one('kind = ‸"comand"', 'command = ["x"]'), '"command"'],
    [one("attempts = ‸0"), "at least 1"],
    [one("attempts = ‸21"), "at most 20"],
    [one("attempts = ‸1.5"), "whole number"],
    [one('attempts = ‸"3"'), "remove the quotes"],
    [one("timeout_seconds = ‸0"), "more than 0"],
    [one("timeout_seconds = ‸inf"), "a number"],
    [one("backoff_seconds = ‸-1"), "at least 0"],
    [one('join = ‸"some"'), '"any"'],
    [one('tools = ["search", ‸"read_fil"]'), '"read_file"'],
    [
      one('output_types = { n = ‸"int" }') + step("b", 'needs = ["a"]', 'instructions = "${a.n}"'),
      '"integer"',
    ],
    [one('env = { ‸HORDE_TASK_ID = "x" }'), "HORDE_"],
    [one('checks = [‸"npm test"]'), '[["npm", "test"]]'],
    [one('checks = [‸[""]]'), "program"],
    [one('scope = ["src", ‸"src/*.ts"]'), "literal"],
    [one('protect = [‸"{{task}}"]'), "literal"],
    ...["", "/etc", "a/../b", ".git/hooks"].map((path) => [one(`scope = [‸"${path}"]`), "relative"]),
    [one('protect = [‸"../x"]'), "relative"],
    [one('artifacts = [‸"*.log"]'), "each file"],
    [one('instructions_file = ‸"absent.md"'), "relative to the template"],
    [one('kind = ‸"command"'), "argv"],
    [command("command = ‸[]"), "argv"],
    [command('command = ‸"npm test"'), '["sh", "-c", "npm test"]'],
    [afterA('needs = ‸"a"', 'instructions = "${a.result}"'), '["a"]'],
    [environment(...START_AND_TEST, 'ready_url = ‸"http://example.invalid/"'), "loopback"],
    [environment(...START_AND_TEST, "timeout_seconds = 5", "readiness_seconds = ‸6"), "lower it"],
    [one('template = "child"', 'inputs = { size = ‸"smal" }'), '"small"'],
    [
      one("template = ‸5") + step("b", 'needs = ["a", "a.last"]', 'instructions = "${a.answer}"'),
      "in quotes",
    ],
  ],
  "misplaced-key": [
    [one('‸command = ["x"]'), 'kind = "command"'],
    [one('‸workspace = "checkout"'), "remove it"],
    [one('‸inputs = { a = "b" }'), "template ="],
    [command('command = ["x"]', '‸role = "planner"'), "remove it"],
    [command('command = ["x"]', '‸instructions = "x"'), "description"],
    [command('command = ["x"]', 'workspace = "checkout"', '‸scope = ["a"]'), "one of the two"],
    [command('command = ["x"]', "step_budget_exempt = true", "‸step_budget_seconds = 1"), "one of the two"],
    [one('instructions = "x"', '‸instructions_file = "child.toml"'), "one of the two"],
    [including('‸scope = ["a"]'), "included template"],
    [including("‸attempts = 2"), "included template"],
  ],
  "missing-input": [
    [top('inputs = ["task", ‸"ask"]'), "--input ask=VALUE"],
    [top('[inputs.‸size]\nchoices = ["s", "l"]'), "--input size=s|l"],
    [one('template = ‸"child"'), "size ="],
  ],
  "unknown-input": [
    [one('instructions = "do ‸{{tsak}}"'), '"task"'],
    [one('instructions = """\nfirst\nwrite {{{{x}}}} as ‸{{x}}"""'), "{{{{x}}}}"],
    [one('acceptance = ["fine", "‸{{ x }}"]'), "declare it"],
  ],
  "duplicate-step": [
    [`${one()}[[steps]]\nid = ‸"a"`, "rename"],
    [`${including()}[[steps]]\nid = ‸"a.first"`, "rename"],
  ],
  "unknown-step": [
    [HEAD + step("build") + step("b", 'needs = ["build", ‸"biuld"]'), '"build"'],
    [HEAD + step("test1", 'needs = [‸"test"]') + step("tests"), '"tests"'],
    [including() + step("b", 'needs = [‸"a.frist"]'), '"a.first"'],
  ],
  cycle: [
    [one('needs = [‸"a"]'), "remove one"],
    [one('needs = [‸"b"]') + step("b", 'needs = ["a"]') + step("c", 'needs = ["b"]'), "remove one"],
  ],
  "unknown-template": [
    [one('template = ‸"chidl"') + step("b", 'needs = ["a", "a.x"]', 'instructions = "${a.y}"'), '"child"'],
    [one('template = ‸"builtin:child"'), "horde templates"],
  ],
  "recursive-template": [[one('template = ‸"main"'), "remove one"]],
  "bad-reference": [
    [afterA('instructions = "see ‸${a.result}"'), 'add "a" to needs'],
    [afterA('instructions = "see ‸$<a.result>"'), 'add "a" to needs'],
    [afterA('needs = ["a"]', 'instructions = "‸${a.reslut}"'), '"result"'],
    [afterA('needs = ["a"]', 'instructions = "‸${a.process.exitcode}"'), '"exit_code"'],
    [afterA('needs = ["a"]', 'instructions = "‸${a.result.x}"'), "no parts"],
    [one('instructions = "‸${user.name}"'), "$${user.name}"],
    [afterA('when = { step = ‸"a", status = "failed" }'), 'add "a" to needs'],
    [top('[outputs]\nx = ‸"nobody.result"'), "name a step"],
    [top('[outputs]\nx = ‸"a.reslt"'), '"result"'],
    [top('[outputs]\nx = ‸"${a.result}"'), "build.result"],
    [including() + step("b", 'needs = ["a"]', 'instructions = "‸${a.anser}"'), '"answer"'],
    [including() + step("b", 'needs = ["a"]', 'instructions = "‸${a.first.result}"'), "alias"],
  ],
  "unknown-role": [
    [one('role = ‸"reviwer"'), '"reviewer"'],
    [top('[fallbacks]\nworker = ‸"senior"'), "[executors.senior]"],
    [top('[fallbacks]\n‸wroker = "codex"'), '"worker"'],
  ],
  "fallback-cycle": [[top('[fallbacks]\nworker = ‸"codex"\ncodex = "worker"'), "remove one"]],
  "unreachable-step": [
    [
      afterA('needs = ["a"]', 'when = { step = "a", status = "failed" }') +
        step("c", 'needs = ["a"]') +
        step("d", 'needs = ‸["b", "c"]') +
        step("e", 'needs = ["d"]'),
      'join = "any"',
    ],
  ],
  "unsafe-substitution": [
    [command('command = ["node", "-e", ‸"f({{task}})"]'), "env ="],
    [one('checks = [["python3", "-c", ‸"f({{task}})"]]'), "env ="],
  ],
};

const WARNINGS = [
  ["unknown-input", one('instructions = "‸<<tsak>>"'), '"task"'],
  ["unknown-input", one('instructions = "‸{{ inputs.task }}"'), "{{task}}"],
  ["unknown-input", afterA('needs = ["a"]', 'instructions = "‸{{a.result}}"'), "${a.result}"],
  ["unknown-input", one('template = "child"', 'inputs = { size = "small", ‸sise = "x" }'), '"size"'],
  ["bad-reference", HEAD + step("build", 'instructions = "‸$<biuld.result>"'), '"build"'],
  ["bad-reference", afterA('needs = ["a"]', 'instructions = "‸${ a.result }"'), "${a.result}"],
];

async function expectOnly(severity, code, written, hint) {
  const { text, places } = marked(written);
  const { ok, diagnostics } = await new Folder({
    [fileOf("main")]: text,
    [fileOf("child")]: CHILD,
  }).validate();
  const excerpt = text.split("\n")[places[0].line - 1];
  expect(diagnostics).toMatchObject([
    { severity, code, file: fileOf("main"), ...places[0], excerpt, hint: expect.stringContaining(hint) },
  ]);
  expect(ok).toBe(severity === "warning");
}

const lineWithMark = (text) => JSON.stringify(text.split("\n").find((line) => line.includes("‸")));

describe.each(Object.entries(MISTAKES))("%s", (code, cases) => {
  for (const [text, hint] of cases) test(lineWithMark(text), () => expectOnly("error", code, text, hint));
});

describe("near misses are warnings", () => {
  for (const [code, text, hint] of WARNINGS)
    test(lineWithMark(text), () => expectOnly("warning", code, text, hint));
});

test("one run reports every problem, in the order of the file", async () => {
  const { text, places } = marked(
    one('‸need = ["b"]', '‸command = ["x"]', 'role = ‸"nobody"', 'instructions = "‸{{x}} and ‸{{x}}"') +
      step("b", 'needs = [‸"ghost"]', "attempts = ‸0"),
  );
  const { diagnostics } = await new Folder({ [fileOf("main")]: text }).validate();
  expect(diagnostics).toMatchObject(places);
});

test("a cycle names its steps in order, and a second cycle is found too", async () => {
  const needs = { a: "b", b: "c", c: "a", d: "e", e: "d" };
  const folder = withSteps(Object.entries(needs).map(([id, need]) => ({ id, needs: [need] })));
  expect((await folder.validate()).diagnostics.map(({ message }) => message.split(": ")[1])).toEqual([
    "a -> b -> c -> a",
    "d -> e -> d",
  ]);
});

test("a problem in an included file comes once, with the chain that led to it", async () => {
  const folder = new Folder({
    [fileOf("main")]: one('template = "middle"') + step("b", 'template = "middle"'),
    [fileOf("middle")]: `name = "middle"\nversion = "1"\n\n${step("m", 'template = "leaf"')}`,
  }).template("leaf", [{ id: "l", role: "nobody" }]);
  expect((await folder.validate()).diagnostics).toMatchObject([
    {
      code: "unknown-role",
      file: fileOf("leaf"),
      included_from: [
        { file: fileOf("middle"), line: 6, column: 12 },
        { file: fileOf("main"), line: 5, column: 12 },
      ],
    },
  ]);
});

test.each([
  ["leads nowhere", "ghost.result", "bad-reference"],
  ["is no string", 5, "invalid-value"],
])("an alias that %s is not reported again where it is used", async (_, answer, code) => {
  const folder = withSteps([
    { id: "x", template: "child" },
    { id: "b", needs: ["x"], instructions: "${x.answer}" },
  ]).template("child", [{ id: "a" }], { outputs: { answer } });
  expect(await folder.codes()).toEqual([code]);
});

test("a bad value among an inclusion's inputs does not hide the good ones from the child", async () => {
  const folder = withSteps([{ id: "x", template: "child", inputs: { count: 3, label: "a" } }]);
  folder.template("child", [{ id: "a", instructions: "{{count}} {{label}}" }]);
  expect(await folder.codes()).toEqual(["invalid-value"]);
});

test("a problem in a prompt file is shown in that file", async () => {
  const folder = withSteps([{ id: "a", instructions_file: "prompts/a.md" }]);
  folder.write(".horde/templates/prompts/a.md", "\uFEFFFirst.\r\nThen {{tsak}}.\r\n");
  expect((await folder.validate()).diagnostics).toMatchObject([
    { file: ".horde/templates/prompts/a.md", line: 2, column: 6, excerpt: "Then {{tsak}}." },
  ]);
});

test("the excerpt of a long line is the part around the problem", async () => {
  const instructions = `${"x".repeat(5000)}{{nope}}${"y".repeat(5000)}`;
  const [{ excerpt, underline }] = (await withSteps([{ id: "a", instructions }]).validate()).diagnostics;
  expect(excerpt.length).toBeLessThan(200);
  expect(excerpt.slice(underline.start, underline.start + underline.length)).toBe("{{nope}}");
});
