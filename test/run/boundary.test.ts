import fc from "fast-check";
import { expect, test } from "vitest";
import { violationIn } from "../../src/workspace/boundary.js";

const violation = (path, boundary) =>
  violationIn([{ path, bytes: path, oldMode: "100644", mode: "100644", object: "0" }], {
    scope: ["."],
    protect: [],
    ...boundary,
  });

test.each([
  ["tests", ["tests", "tests/a/b"], ["tests2", "src/tests"]],
  ["./tests/", ["tests/a"], ["test"]],
  ["*.lock", ["a.lock", "x/y/a.lock"], ["a.locks", "alock"]],
  ["**/*.test.ts", ["a.test.ts", "x/y/a.test.ts"], ["a.test.tsx"]],
  ["src/*.ts", ["src/a.ts"], ["src/x/a.ts", "lib/src/a.ts"]],
  ["src/**/gen", ["src/gen/a", "src/x/y/gen"], ["src/regen"]],
  ["*.{js,ts}", ["a.js", "x/a.ts"], ["a.rs"]],
  ["app/[id]/*.tsx", ["app/[id]/page.tsx", "app/i/page.tsx"], ["app/id/page.tsx"]],
  ["v[!0-4]", ["v5"], ["v3"]],
  ["v[z-b-a]", ["va", "v-"], ["vc"]],
])("protect %s", (pattern, covered, free) => {
  const isCovered = (path) => violation(path, { protect: [pattern] }) !== undefined;
  expect([...covered, ...free].filter(isCovered)).toEqual(covered);
});

test("any pattern protects the path that is spelt like it", () => {
  const pattern = fc.string({ unit: fc.constantFrom(..."az0-[]!{},*?^$(+"), minLength: 1 });
  fc.assert(
    fc.property(pattern, (path) => {
      expect(violation(path, { protect: [path] })).toMatch(/protected/);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("horde's own files are protected unless a scope names them", () => {
  expect(violation(".horde/templates/a.toml", {})).toMatch(/horde's own files/);
  expect(violation(".horde/templates/a.toml", { scope: [".horde/templates"] })).toBeUndefined();
  expect(violation(".horde.toml", { scope: [".", ".horde"] })).toMatch(/horde's own files/);
});
