import fc from "fast-check";
import { expect } from "vitest";
import { holds } from "../../src/plan/condition.js";
import { compiled } from "./compiled.js";
import { fuzz, soup } from "./runs.js";

/** Each expression is a pair: as a condition, and as JavaScript, which is the oracle. */
const same = (text) => [text, text];
const small = fc.integer({ min: -2, max: 2 });
const words = soup(["a", "b", " and ", "not ", ")", "==", "'", '"', "\\", "é", "steps.a.n"], 3);
const number = fc.oneof(small.map(String).map(same), fc.constant(["steps.a.n", "n"]));
const text = fc.oneof(
  words.map((word) => same(JSON.stringify(word))),
  words.filter((word) => !word.includes("'")).map((word) => [`'${word}'`, JSON.stringify(word)]),
  fc.constantFrom(["inputs.task", "task"], ["steps.a.result", "result"]),
);
const compared = (operand) =>
  fc
    .tuple(
      operand,
      fc.constantFrom("==", "!=", "<", "<=", ">", ">="),
      operand,
      fc.constantFrom("", " ", "\n"),
    )
    .map(([a, sign, b, gap]) => [[a[0], sign, b[0]].join(gap), `(${a[1]} ${sign} ${b[1]})`]);
const list = fc
  .array(number, { maxLength: 3 })
  .map((items) => [0, 1].map((side) => `[${items.map((item) => item[side])}]`));
const within = (part, whole) =>
  fc
    .tuple(part, fc.boolean(), whole)
    .map(([a, not, b]) => [
      `${a[0]} ${not ? "not " : ""}in ${b[0]}`,
      `${not ? "!" : ""}${b[1]}.includes(${a[1]})`,
    ]);

/** Joined without parentheses, so that each language applies its own precedence. */
const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 5, depthSize: "large" },
    fc.oneof(compared(number), compared(text), within(number, list), within(text, text)),
    fc.constantFrom(same("true"), same("false"), ["steps.a.flag", "flag"]),
    tie("condition").map(([ours, js]) => [`not ${ours}`, `!${js}`]),
    tie("condition").map(([ours, js]) => [`(${ours})`, `(${js})`]),
    ...[
      ["and", "&&"],
      ["or", "||"],
    ].map(([word, sign]) =>
      fc
        .tuple(tie("condition"), tie("condition"))
        .map(([a, b]) => [`${a[0]} ${word} ${b[0]}`, `${a[1]} ${sign} ${b[1]}`]),
    ),
  ),
}));

fuzz(
  "a condition holds when the same JavaScript does",
  500,
  fc.tuple(condition, fc.record({ n: small, flag: fc.boolean(), task: words, result: words })),
  ([[ours, js], values]) => {
    const { errors, step } = compiled({ if: ours }, values.task);
    expect(errors).toEqual([]);
    const expected = new Function("{ n, flag, task, result }", `return ${js}`)(values);
    expect(holds(step.if, ({ path }) => values[path[0]])).toBe(expected);
  },
);

const TOKENS = "( ) [ ] , == < = ! ' \" \\ 1 -0 1.5 true null steps.a.n steps.a. inputs.task x".split(" ");

fuzz(
  "any text is refused, or is a condition whose negation is its opposite",
  500,
  soup([...TOKENS, " and ", " or ", " not ", " in ", " "], 6),
  (source) => {
    const { errors, step } = compiled({ if: source }, "goal");
    expect(["invalid-value", "bad-reference", "unknown-input"]).toEqual(expect.arrayContaining(errors));
    if (!step) return;
    const negated = compiled({ if: `not (${source})` }, "goal").step;
    expect(holds(negated.if, () => 1)).toBe(!holds(step.if, () => 1));
  },
);
