import { compileTemplate } from "../../src/compiler/compile.js";
import { parseToml } from "../../src/formats/toml/document.js";
import { readTemplate } from "../../src/formats/toml/template.js";
import { toml } from "../compile/folder.js";

/** Compiles a step `z` that needs `a`, without touching the disk. With `isIncluded`, they are `x.z` and `x.a`. */
export function compiled(keys, task, isIncluded = false) {
  const load = (name, steps) =>
    readTemplate(parseToml(name, { text: toml(name, steps) }), `/${name}.toml`, "/");
  const inner = load("inner", [
    { id: "a", output_types: { n: "integer", flag: "boolean" } },
    { id: "z", needs: ["a"], ...keys },
  ]);
  const { problems, pinned } = compileTemplate({
    root: isIncluded ? load("outer", [{ id: "x", template: "inner", inputs: { task: "{{task}}" } }]) : inner,
    name: "root",
    loader: { load: () => inner, names: () => ["inner"] },
    roles: ["worker"],
    skills: [],
    fallbacks: {},
    inputs: { task },
  });
  const errors = problems.filter(({ severity }) => severity !== "warning").map(({ code }) => code);
  return { errors, step: pinned?.plan.steps.at(-1) };
}
