import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mentionsRefusal, parseCompletion } from "../../src/agents/completion.js";

const PASS = { result: "done", accepted: true };
const pass = JSON.stringify(PASS);
const fenced = (text) => `\`\`\`json\n${text}\n\`\`\``;

describe("parseCompletion", () => {
  test.each([
    ["bare", `\n ${pass}\n`],
    ["fenced", fenced(pass)],
    ["after prose", `All tests pass. ${pass}`],
    ["before prose", `${pass}\nThat is why I said "accepted": true.`],
    ["pretty-printed with CRLF", `Done:\n${fenced(JSON.stringify(PASS, null, 2))}`.replaceAll("\n", "\r\n")],
    ["after an unbalanced brace and quote", `I closed the { on the 5" line.\n${pass}`],
    ["after an inline fragment", `It began with \`{"name":\` before.\n${pass}`],
    ["after a fenced fragment", `${fenced('{ "scripts": {')}\n${pass}`],
    ["after an earlier verdict", `{"accepted": false} was my first thought.\n${pass}`],
    ["before an object without a verdict", `${pass}\nThe config is {"port": 1}`],
    ["before an object with a nested verdict", `${pass}\n{"review": {"accepted": false}}`],
  ])("finds the object %s", (_, text) => {
    expect(parseCompletion(text)).toEqual(PASS);
  });

  test("keeps whatever its strings hold", () => {
    const piece = fc.constantFrom("{", "}", '"', "\\", "\n```\n", "`", "[", '{"accepted": false}', "é");
    fc.assert(
      fc.property(fc.string({ unit: piece }), fc.constantFrom(0, 2), (result, indent) => {
        const object = { result, accepted: true };
        const json = JSON.stringify(object, null, indent);
        expect(parseCompletion(`Finished.\n${json}`)).toEqual(object);
        expect(parseCompletion(`Finished.\n${fenced(json)}\nBye.`)).toEqual(object);
      }),
    );
  });

  test("takes an object without a verdict only as the whole reply or its closing block", () => {
    expect(parseCompletion('{"result": "x"}')).toEqual({ result: "x" });
    expect(parseCompletion(`Here:\n${fenced('{"result": "x"}')}\n`)).toEqual({ result: "x" });
    expect(parseCompletion('I wrote {"result": "x"}')).toBeUndefined();
    expect(parseCompletion(`${fenced('{"result": "x"}')}\nis the config.`)).toBeUndefined();
  });

  test.each([
    ["prose", "All done."],
    ["nothing", ""],
    ["a list", `[${pass}]`],
    ["an object inside another", `See {"example": ${pass}} above`],
    ["an object inside an unclosed one", `{"example": ${pass}`],
    ["an object inside one with bare keys", `{ examples: [${pass}] }`],
    ["an object inside one with single quotes", `{'example': ${pass}}`],
    ["an object after a stray quote and brace", `{"result": "a "}" b", "example": ${pass}}`],
  ])("finds none in %s", (_, text) => {
    expect(parseCompletion(text)).toBeUndefined();
  });

  test.each([
    '{"result": "no", "accepted": false,}',
    '{"result": "a "quote" here, "accepted": false}',
    "{result: 'no', accepted: false}",
    '"accepted": false',
    fenced('{"result": "no", "accepted": False}'),
  ])("does not let an example stand in for %s", (refusal) => {
    const text = `The format is ${pass}.\n${refusal}`;
    expect(parseCompletion(text)).toBeUndefined();
    expect(mentionsRefusal(text)).toBe(true);
  });

  test("does not let an example stand in for a refusal cut off anywhere", () => {
    const refusal = JSON.stringify({ result: "no {way}", detail: PASS, accepted: false }, null, 1);
    for (let end = 1; end < refusal.length; end++) {
      expect(parseCompletion(`The format is ${pass}.\n${refusal.slice(0, end)}`)).toBeUndefined();
    }
    expect(parseCompletion(`The format is ${pass}.\n${refusal}`).accepted).toBe(false);
  });

  test.each(["{", '{"', "[ ", " ", "`", '{"a":1}', "{a:}", "{word", "accepted ", '`{"accepted":`'])(
    "reads megabytes of %j in linear time",
    (unit) => {
      const text = `Look: ${unit.repeat(2_000_000 / unit.length)}`;
      const began = performance.now();
      expect(parseCompletion(text)).toBeUndefined();
      expect(performance.now() - began).toBeLessThan(4000);
    },
  );
});

test("mentionsRefusal tells a refusal from other uses of the word", () => {
  expect(mentionsRefusal('{"accepted": fal')).toBe(true);
  expect(mentionsRefusal('{"accepted": true')).toBe(false);
  expect(mentionsRefusal("The patch was accepted: fine. A false alarm.")).toBe(false);
});
