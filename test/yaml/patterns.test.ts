import { expect, test } from "vitest";
import { BadPattern, translatePattern } from "../../src/formats/hydra/pattern.js";
import { readChecked } from "../../src/steps/plain/reply.js";

const found = (pattern, text) =>
  readChecked(text, { in: "reply", patterns: [translatePattern(pattern)] }).error === undefined;

test.each([
  ["(?i)ACCEPT", "unacceptable", "reject"],
  ["\\Aok\\Z", "OK", "ok\n"],
  ["^ok$", "ok\n", "x\nok"],
  ["(?m)^ok$", "x\nok\ny", "x\rok"],
  ["(?x)通\u3000过", "通\u3000过", "通过"],
  ["^hayır, iyi", "HAYIR, İYİ", "hayer, iyi"],
  ["a.b", "a\rb", "a\nb"],
  ["(?s:a.)b", "a\nb", "ab"],
  ["(?x) a b  # note", "ab", "a b"],
  ["(?P<n>a|b)(?P=n)\\1", "bbb", "aba"],
  ["\\bOK\\b", "结论: OK", "结论OK"],
  ["^\\w+\\d$", "да٣", "a-1"],
  ["[]\\W-]x", "]x", "ax"],
  ["[^\\d\\s]", "1 a", "1 2"],
  ["^a{,2}$", "aa", "aaa"],
  ["a{x}\\-\\#", "a{x}-#", "ax"],
  ["^(?>a+)b|^c*+c", "aab", "ccc"],
  ["(?<!not )ok(?#why)", "is ok", "not ok"],
  ["\\x41\\u00e9\\101😀", "aÉa😀", "aea😀"],
])("%s", (pattern, yes, no) => {
  expect([found(pattern, yes), found(pattern, no)]).toEqual([true, false]);
});

test.each([
  "(a",
  "a)",
  "[a",
  "*a",
  "a**",
  "^*ok",
  "\\b+",
  "\\q",
  "a\\",
  "(?<n>a)",
  "a(?i)",
  "[z-a]",
  "\\2(a)",
  "a{3,1}",
])("%s is refused", (pattern) => {
  expect(() => translatePattern(pattern)).toThrow(BadPattern);
});

test("a pattern that would never end fails its step", () => {
  expect(
    readChecked(`${"a".repeat(64)}!`, { in: "reply", patterns: [translatePattern("^(a+)+$")] }).error,
  ).toContain("simplify");
});
