import fc from "fast-check";
import { expect, test } from "vitest";
import { actionOf, Folder, withSteps } from "./folder.js";

const PRODUCERS = [
  { id: "a", output_types: { data: "object", count: "integer" } },
  { id: "a.data", output_types: { size: "number" } },
];
const reading = (keys) => withSteps([...PRODUCERS, { id: "z", needs: ["a", "a.data"], ...keys }]);
const TEXT = undefined;

test.each([
  ["{{task}} {{ task }} <<task>>", "GOAL GOAL GOAL"],
  ["${a.result} $<a.result>", "[a.result] [a.result]"],
  ["${a.count} ${a.process.exit_code}", "[a.count] [a.process.exit_code]"],
  ["${{task}}", "$GOAL"],
  ['{"goal":{{task}}}', '{"goal":GOAL}'],
  ["{{{task}}}", "{GOAL}"],
  ["${NAME:-{{task}}}", "${NAME:-GOAL}"],
  ["$${a.result} $${user.name}", "${a.result} ${user.name}"],
  ["{{{{task}}}} {{{{ other }}}}", "{{task}} {{ other }}"],
  ["${{ github.sha }} ${{ matrix }}", TEXT],
  ["${HOME} ${X:-a.b} ${f%.txt} ${a}", TEXT],
  ["cat <<EOF >>log", TEXT],
  ["a << 2 >> 1, <<unrelated>>, $<, $<no.such>", TEXT],
  ["style={{ color: 'red' }} {{.State}} {{}} ${ {{", TEXT],
])("%s", async (instructions, expected = instructions) => {
  const folder = reading({ instructions });
  expect(await folder.codes()).toEqual([]);
  expect(actionOf(await folder.plan("main", { objective: "GOAL" }), "z").instructions).toBe(expected);
});

test("the longest step id that fits is meant", async () => {
  const plan = await reading({ instructions: "${a.data.size} ${a.data}" }).plan();
  expect(actionOf(plan, "z", (ref) => ref.step).instructions).toBe("a.data a");
});

test("outputs that are not strings are inserted as compact JSON", async () => {
  const plan = await reading({ instructions: "${a.data}" }).plan();
  expect(actionOf(plan, "z", () => ({ list: [1, null] })).instructions).toBe('{"list":[1,null]}');
});

test("every text of a step is substituted, and a value stays inside its argument", async () => {
  const texts = (text) => ({ env: { GOAL: text }, checks: [["check", `--goal=${text}`]] });
  const steps = (text) => [
    { instructions: text, acceptance: [text], ...texts(text) },
    { command: ["echo", text], ...texts(text) },
    { environment: { start: ["serve", text], test: ["probe", text] } },
  ];
  const kinds = ["agent", "command", "environment"];
  const folder = withSteps(
    steps("{{task}}").map((keys, at) => ({ id: kinds[at], kind: kinds[at], ...keys })),
  );
  const plan = await folder.plan("main", { objective: "two words" });
  expect(kinds.map((id) => actionOf(plan, id))).toEqual(steps("two words"));
});

const SYNTAX = ["{{task}}", "{{v}}", "${a.result}", "<<v>>", "$<a.result>", "$${", "{{{{v}}}}", "$&", "$1"];
const PIECES = [...SYNTAX, "{{", "}}", "$", "{", "\\", '"', "\r\n", "\uFEFF"];
const anyValue = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary", maxLength: 4 })), { maxLength: 8 })
  .map((pieces) => pieces.join(""));

test("any input and any output arrive unchanged, at any depth", async () => {
  const folder = new Folder();
  const DEEPEST = 6;
  // Each level wraps the value, and the levels take turns with the two spellings.
  for (let depth = 0; depth <= DEEPEST; depth++) {
    const v = depth % 2 ? "({{v}})" : "(<<v>>)";
    const step = depth === 0 ? { instructions: v } : { template: `level${depth - 1}`, inputs: { v } };
    folder.template(`level${depth}`, [{ id: "a", ...step }], { inputs: ["v"] });
    const inputs = { v: "{{v}}${a.result}{{v}}" };
    const steps = [{ id: "a" }, { id: "x", needs: ["a"], template: `level${depth}`, inputs }];
    folder.template(`root${depth}`, steps, { inputs: ["v"] });
  }
  await fc.assert(
    fc.asyncProperty(anyValue, anyValue, fc.nat(DEEPEST), async (v, output, depth) => {
      const plan = await folder.plan(`root${depth}`, { inputs: { v } });
      const { instructions } = actionOf(plan, plan.steps.at(-1).id, (ref) =>
        ref.step === "a" ? output : "?",
      );
      expect(instructions).toBe(`${"(".repeat(depth + 1)}${v}${output}${v}${")".repeat(depth + 1)}`);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("what an escape writes is not scanned again by the included template", async () => {
  const folder = withSteps([{ id: "x", template: "child", inputs: { v: "{{{{v}}}} $${a.result}" } }]);
  folder.template("child", [{ id: "a" }, { id: "b", needs: ["a"], instructions: "{{v}}" }]);
  expect(actionOf(await folder.plan(), "x.b").instructions).toBe("{{v}} ${a.result}");
});

test("an input's default is a value too, and is not scanned", async () => {
  const folder = withSteps([{ id: "a", instructions: "{{v}}" }], { inputs: { v: { default: "{{task}}" } } });
  expect(actionOf(await folder.plan(), "a").instructions).toBe("{{task}}");
});
