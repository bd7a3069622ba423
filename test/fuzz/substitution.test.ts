import fc from "fast-check";
import { expect } from "vitest";
import { evaluate } from "../../src/plan/expr.js";
import { compiled } from "./compiled.js";
import { fuzz, soup } from "./runs.js";

const SIGNS = [
  "{",
  "}",
  "{{",
  "}}",
  "$",
  "${",
  "<<",
  ">>",
  "$<",
  ">",
  "task",
  "a.result",
  ".",
  " ",
  "\n",
  "語",
];
const value = soup([...SIGNS, "{{task}}", "${a.result}", "$&", "$1", "\\", "😀"], 5);
const filled = (step, result) => evaluate(step.do.with.instructions, () => result);

/** What an author writes, and what it means. */
const FORMS = [
  ...["{{task}}", "{{ task }}", "<<task>>"].map((form) => [form, ({ task }) => task]),
  ...["${a.result}", "$<a.result>"].map((form) => [form, ({ result }) => result]),
  ["${{task}}", ({ task }) => `$${task}`],
  ["${X:-{{task}}}.", ({ task }) => `\${X:-${task}}.`],
  ["$${a.result}", () => "${a.result}"],
  ["{{{{task}}}}", () => "{{task}}"],
  ...["${HOME}", "${f%.txt}", "${{ github.sha }}", "<<EOF\n", '{"k": 1}', "$x", "\\", "日本", " ", "\n"].map(
    (text) => [text, () => text],
  ),
];

fuzz(
  "any sequence of forms means what its parts mean, also inside an inclusion",
  500,
  fc.record({
    forms: fc.array(fc.constantFrom(...FORMS), { minLength: 1 }),
    task: value,
    result: value,
    isIncluded: fc.boolean(),
  }),
  ({ forms, isIncluded, ...values }) => {
    const { errors, step } = compiled(
      { instructions: forms.map(([form]) => form).join("") },
      values.task,
      isIncluded,
    );
    expect(errors).toEqual([]);
    expect(filled(step, values.result)).toBe(forms.map(([, meaning]) => meaning(values)).join(""));
  },
);

fuzz(
  "any text is refused by name, or has holes that do not depend on the values",
  500,
  fc.tuple(soup([...SIGNS, "{{task}}", "${a.result}"]), value, value, fc.boolean()),
  ([text, task, result, isIncluded]) => {
    const keys = { instructions: `>${text}` };
    const [marked, real] = [compiled(keys, "①", isIncluded), compiled(keys, task, isIncluded)];
    expect(real.errors).toEqual(marked.errors);
    expect(["unknown-input", "bad-reference"]).toEqual(expect.arrayContaining(real.errors));
    if (!real.step) return;
    const expected = filled(marked.step, "②").replace(/[①②]/g, (mark) => (mark === "①" ? task : result));
    expect(filled(real.step, result)).toBe(expected);
  },
);
