import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { actionOf, withSteps } from "./folder.js";

const SHELLS = ["dash", "bash", "zsh"].filter((shell) => spawnSync(shell, ["-c", ":"]).status === 0);

/** `@` in a script stands for the value. It is an output, so one plan serves for every value. */
const withCommand = (words) =>
  withSteps([
    { id: "a" },
    {
      id: "z",
      kind: "command",
      needs: ["a"],
      command: words.map((word) => word.replaceAll("@", "$<a.result>")),
    },
  ]);

/** Scripts, and what they must print. */
const PORTABLE = [
  ["printf %s @", "@"],
  ['printf %s "@"', "@"],
  ["printf %s '@'", "@"],
  [`printf %s a@b"c@d"'e@f'`, "a@bc@de@f"],
  [`printf %s "it's @" 'say "@"'`, `it's @say "@"`],
  [`printf %s \\"@\\' "\\"@"`, `"@'"@`],
  [`printf %s \\@ "\\@" '\\@'`, "@\\@\\@"],
  ['x=@; printf %s "$x"', "@"],
  [`printf %s "$(printf %s. @ "@" '@')"`, "@.@.@."],
  ["printf %s \"`printf %s. @ '@'`\"", "@.@."],
  ['printf %s ${unset:-@} "${unset:-@}" "${unset:-"@"}"', "@@@"],
  ['x=@tail; printf %s "${x#@}"', "tail"],
  [`cat <<END\n@ "@" '@' $(printf %s. '@')\nEND\nprintf %s @`, `@ "@" '@' @.\n@`],
  ["cat <<-END\n\t.@\n\tEND\nprintf %s '@'", ".@\n@"],
  ["cat <<'END'\nit's\nEND\nprintf %s @", "it's\n@"],
  ["# it's @\nprintf %s @ # and \"@", "@"],
  ["printf %s a#'@' $#@", "a#@0@"],
  [`printf %s "$(case x in x) printf %s. '@';; esac)"`, "@."],
  ["case other.value in @) printf wrong;; *) printf right;; esac", "right"],
  ['f() { printf %s "$1"; }; for x in @; do f "$x"; done', "@"],
  ["printf %s $((1 << 2)) '@' | cat", "4@"],
];
const NOT_IN_DASH = [
  ["printf %s $'\\'@\\t'", "'@\t"],
  ["cat <<< @", "@\n"],
  ["[[ @ == @ ]] && printf same", "same"],
  ['list=(@ "@"); printf %s "${list[*]}"', "@ @"],
];

const HOSTILE = [
  ...["$(touch ran)", "`touch ran`", "; touch ran #", "'; touch ran; '", '"; touch ran; "', "\ntouch ran\n"],
  ...[
    "\nEND\ntouch ran",
    "x[$(touch ran)]",
    "> ran",
    "*",
    "~",
    "{a,b}",
    "$HOME",
    "a  b",
    "\\",
    "'",
    "-n",
    "é",
  ],
];
const hostile = fc.array(fc.constantFrom(...HOSTILE), { maxLength: 4 }).map((pieces) => pieces.join(""));
const VALUES = ["", "*", HOSTILE.join(""), ...fc.sample(hostile, { seed: 1, numRuns: 8 })];

async function expectPrinted(words, expected) {
  const folder = withCommand(words);
  const plan = await folder.plan();
  for (const value of VALUES) {
    const [program, ...args] = actionOf(plan, "z", () => value).command;
    const env = { PATH: process.env.PATH, HOME: folder.root };
    const { stdout, stderr } = spawnSync(program, args, { cwd: folder.repo, env, encoding: "utf8" });
    expect({ stdout, stderr }).toEqual({ stdout: expected.split("@").join(value), stderr: "" });
  }
  expect(readdirSync(folder.repo).sort()).toEqual([".git", ".horde"]);
}

describe.each(SHELLS)("%s gives any value back and runs none", (shell) => {
  for (const [script, expected] of shell === "dash" ? PORTABLE : [...PORTABLE, ...NOT_IN_DASH])
    test(JSON.stringify(script), () => expectPrinted([shell, "-c", script], expected));
});

test.each([
  "/bin/sh -c",
  "sh -ec",
  "sh -c --",
  "bash --norc -euo pipefail -c",
  "env sh -c",
  "env -i A=b /bin/sh -c",
  "env -u A nice -n 1 sh -c",
])("the script is found behind %s", (prefix) => expectPrinted([...prefix.split(" "), "printf %s '@'"], "@"));

test("a script keeps its own arguments", () =>
  expectPrinted(["sh", "-c", 'printf %s "$0" "$1" @', "name", "@"], "name@@"));

test("eval is how an author asks to run a value", async () => {
  const plan = await withCommand(["sh", "-c", "eval @"]).plan();
  const [program, ...args] = actionOf(plan, "z", () => "printf a; printf b").command;
  expect(spawnSync(program, args, { encoding: "utf8" }).stdout).toBe("ab");
});

const inBash = (script) => ["bash", "-c", script];

test.each(
  [
    ...[
      "cat <<'END'\n@\nEND",
      'x=$(cat <<"END"\n@\nEND\n)',
      "echo $((@ + 1))",
      "for ((i = 0; i < @; i++)); do :; done",
      "let x=@",
      "cat <<END\n$(cat <<END\nx\nEND\n)@\nEND",
      'echo "`echo \\"@\\"`"',
      "declare -i x=@",
      "[[ @ -eq 1 ]]",
      "[[ -n x && 1 -lt @ ]]",
      "echo ${x:@}",
      "echo ${list[@]}",
      "list[@]=1",
      "list=([@]=1)",
      "read @",
      "sh -c 'echo @'",
      "ls | xargs sh -c 'echo @'",
      "if true; then node -e 'f(@)'; fi",
      "python3 - <<END\nf(@)\nEND",
      "echo @ | sh",
      "(echo @) | sh",
      "{ echo @; } | bash",
      "for x in 1; do echo @; done | sh",
      "trap 'echo @' EXIT",
    ].map(inBash),
    ["node", "--eval=f(@)"],
    ["env", "A=b", "python3.12", "-c", "f(@)"],
    ["perl", "-pe", "s/a/@/"],
    ["awk", "/@/"],
    ["docker", "run", "image", "sh", "-c", "echo @"],
  ].map((words) => [words]),
)("%j is refused", async (words) => {
  expect(await withCommand(words).codes()).toEqual(["unsafe-substitution"]);
});

test.each(
  [
    ...[
      "[ @ -eq 1 ]",
      "echo $((1 + 1)) @",
      "export GOAL=@; node -e 'f(process.env.GOAL)'",
      "echo @ | python3 -m json.tool",
      "echo @ | node script.js",
      "(echo @) | sort; cat install.sh | sh",
      "python3 - @ <<'END'\nprint(1)\nEND",
      "awk -v goal=@ '{ print goal }'",
      "read -r line <<< @",
      "git commit -m 'sh -c @'",
    ].map(inBash),
    ["node", "script.js", "-e", "@"],
    ["python3", "-c", "import sys", "@"],
    ["python3", "-m", "pytest", "-c", "@"],
    ["sh", "script.sh", "-c", "@"],
    ["npx", "eslint", "-c", "@"],
  ].map((words) => [words]),
)("%j is accepted", async (words) => {
  expect(await withCommand(words).codes()).toEqual([]);
});
