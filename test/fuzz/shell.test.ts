import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect } from "vitest";
import { evaluate } from "../../src/plan/expr.js";
import { compiled } from "./compiled.js";
import { fuzz, soup } from "./runs.js";

const cwd = mkdtempSync(join(tmpdir(), "horde-fuzz-"));
writeFileSync(join(cwd, "globbed"), "");
afterAll(() => rmSync(cwd, { recursive: true }));

const run = ([program, ...args]) =>
  spawnSync(program, args, {
    cwd,
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
    timeout: 10_000,
  });

/** `@` stands for the value. Undefined if the compiler refuses the script. */
function runCompiled(shell, script, value) {
  const command = [shell, "-c", script.replaceAll("@", () => "$<a.result>")];
  const { errors, step } = compiled({ kind: "command", command }, "");
  if (!step) return void expect(errors).toEqual(["unsafe-substitution"]);
  return run(evaluate(step.do.with.command, () => value));
}

const hostile = soup(
  [
    "$(touch ran)",
    "`touch ran`",
    ";touch ran;",
    "x[$(touch ran)]",
    "\nEND\n",
    "'",
    '"',
    "\\",
    " * ",
    "}",
    ")",
    "é",
  ],
  4,
).map((text) => `${text}.`);

const joined = (part) => fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
const nested = { maxDepth: 7, depthIdentifier: "script" };
const { script } = fc.letrec((tie) => ({
  expansion: fc.oneof(
    nested,
    fc.constantFrom("@", "$((1<<2))", "$#"),
    tie("script").map((inner) => `$( ${inner}\n)`),
    tie("inBraces").map((inner) => `\${unset:-${inner}}`),
    fc.constantFrom(
      "`printf %s @ '@'`",
      '`printf %s "@"`',
      '`printf %s \\"@\\"`',
      '`printf %s "\\`printf %s @\\`"`',
    ),
  ),
  inBraces: joined(fc.oneof(nested, fc.constantFrom("@", "x", "'@'", '"@"', "\\}"), tie("expansion"))),
  double: joined(
    fc.oneof(nested, fc.constantFrom("@", "'", '\\"', "\\\\", " #", ")", "\\$ "), tie("expansion")),
  ),
  word: joined(
    fc.oneof(
      nested,
      fc.constantFrom("@", "x#", "\\'", '\\"', "\\\\", "\\\n@"),
      joined(fc.constantFrom("@", '"', "\\\\", "$(", "`", " #", "\n")).map((inner) => `'${inner}'`),
      tie("double").map((inner) => `"${inner}"`),
    ),
  ),
  script: fc.oneof(
    nested,
    tie("word").map((word) => `printf '[%s]' ${word}`),
    tie("word").map((word) => `v=${word}; printf %s "$v" # it's "@`),
    tie("double").map((body) => `cat <<END\n${body}\nEND`),
    tie("script").map((inner) => `case x in x) ${inner}\n;; esac`),
    tie("script").map((inner) => `case x in (y) ;; *) ${inner}\nesac`),
    tie("script").map((inner) => `( ${inner}\n) | cat`),
    tie("script").map((inner) => `cat <<'RAW'\n"it's $(\nRAW\n${inner}`),
    fc.tuple(tie("script"), tie("script")).map((both) => both.join("\n")),
  ),
}));

const SIGNS = [
  "@",
  "@",
  "'",
  '"',
  "`",
  "\\",
  "$(",
  "$((",
  "${v:-",
  "${v#",
  "$'",
  "(",
  ")",
  "}",
  "#",
  " ",
  "\n",
  ";",
];

describe.each(["dash", "bash"])("%s", (shell) => {
  fuzz(
    "a value is printed wherever the shell prints a plain word",
    150,
    fc.tuple(script, hostile),
    ([text, value]) => {
      const oracle = run([shell, "-c", text.replaceAll("@", "+WORD+")]);
      fc.pre(oracle.status === 0 && oracle.stderr === "");
      const printed = runCompiled(shell, text, value);
      fc.pre(printed !== undefined);
      expect(printed.stdout).toBe(oracle.stdout.replaceAll("+WORD+", () => value));
    },
  );

  fuzz(
    "no script, however broken, runs a value",
    150,
    fc.tuple(
      soup([...SIGNS, "echo ", "cat <<END\n", "\nEND\n", "[[ 1 -eq ", " ]]", "v[", "]=1"], 10),
      hostile,
    ),
    ([text, value]) => {
      // It could define a function that calls itself.
      fc.pre(!/\([\s\\]*\)/.test(text));
      runCompiled(shell, `echo ${text}`, `x[$(touch ran)]${value}`);
      const files = readdirSync(cwd);
      rmSync(join(cwd, "ran"), { force: true });
      expect(files).toEqual(["globbed"]);
    },
  );
});
