import fc from "fast-check";
import { expect, test } from "vitest";
import { isSurelyValid } from "../../src/formats/agent-os/template-checks.js";
import { loadTemplates } from "../../src/plan/render.js";
import { agent, Folder } from "./support.js";

test("MiniJinja takes every template that is passed without it", async () => {
  const engine = await loadTemplates(() => undefined);
  const word = fc.constantFrom(..."a _b1 not in is if else and or true None loop self 1 é".split(" "));
  const path = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join("."));
  const filter = fc.constantFrom("", " | length", "|tojson", " | trim | length", " | lenght", " |");
  const tag = fc.tuple(path, filter).map((parts) => `{{ ${parts.join("")} }}`);
  const part = fc.oneof(tag, fc.constantFrom("{", "}", "}}", "%", "#", "text\n"));
  const sources = fc.sample(fc.array(part, { maxLength: 4 }), 3000).map((parts) => parts.join(""));
  for (const source of sources.filter(isSurelyValid)) engine.check(source);
  const filtered = "{{ a.b | trim | length | tojson }}";
  expect(isSurelyValid(filtered)).toBe(true);
  expect(engine.render(filtered, { a: { b: " xy " } })).toBe("2");
});

test("among many schemas, each is judged as it would be alone", async () => {
  const schemas: object[] = Array.from({ length: 20 }, () => ({ type: "object" }));
  schemas[3] = { requried: [] };
  schemas[7] = { $ref: "#/definitions/a", definitions: { a: { type: "object" } } };
  schemas[8] = { $ref: "#/allOf/0" };
  schemas[19] = { type: "objekt" };
  const steps = schemas.map((output_schema, at) => JSON.stringify(agent(`s${at}`, "p", { output_schema })));
  expect(await new Folder().problems(`steps: [${steps.join(",\n  ")}]`)).toEqual(
    [4, 9, 20].map((line) => `invalid-value@${line}`),
  );
});
