import type { Argv, Toolchain } from "./toolchain.js";

const OBJECTIVE = "<objective>\n{{task}}\n</objective>";

const argv = (words: Argv): string => `[${words.map((word) => JSON.stringify(word)).join(", ")}]`;

const checksOf = (commands: Argv[]): string =>
  commands.length === 0
    ? ""
    : `
# These must pass before the work is merged. They run in the attempt's own fresh checkout.
checks = [
${commands.map((command) => `  ${argv(command)},`).join("\n")}
]`;

const commandStep = (id: string, need: string, command: Argv): string => `[[steps]]
id = "${id}"
kind = "command"
needs = ["${need}"]
command = ${argv(command)}`;

const implement = (checks: Argv[]): string => `[[steps]]
id = "implement"
scope = ["."]
must_change = true
attempts = 3
instructions = """
Implement this change, with tests that fail without it. Follow the repository's conventions.

${OBJECTIVE}

In your result, say what you changed and what you could not check."""${checksOf(checks)}`;

const repair = (
  test: Argv,
  checks: Argv[],
): string => `# Runs only if the tests fail. If it succeeds, so does the task.
[[steps]]
id = "repair"
needs = ["test"]
when = { step = "test", status = "failed" }
scope = ["."]
attempts = 2
instructions = """
\`${test.join(" ")}\` fails after the work done for this objective.

${OBJECTIVE}

<failure>
\${test.error}
</failure>

Run it, find the cause and fix that. Never weaken, skip or delete a test to make it pass."""${checksOf(checks)}`;

const review = (
  need: string,
  setup: Argv[],
  checks: Argv[],
): string => `# No test command was found. Once you have one, give this step checks that end with it:
# checks = [${[...(checks.length > 0 ? checks : setup), ["make", "test"]].map(argv).join(", ")}]
[[steps]]
id = "review"
role = "reviewer"
needs = ["${need}"]
scope = ["."]
attempts = 2
instructions = """
Review the work done for this objective since the task's base commit, and repair what is wrong with it.

${OBJECTIVE}"""
acceptance = ["The change meets the whole objective", "No known defect remains"]${checksOf(checks)}`;

/** A first template. It is written as text because its comments are part of what it offers. */
export function starterTemplate(name: string, { install, checks, test }: Toolchain): string {
  const setup = install.map(({ command }) => command);
  // The tests are left to their own step, so that a failure keeps the work and goes to the repair.
  const early = checks.length > 0 ? [...setup, ...checks] : [];
  const order = ["implement", ...install.map(({ id }) => id)];
  const last = order.at(-1)!;
  const sections = [
    `name = "${name}"
version = "1.0.0"
description = "Implement a change, then ${test ? "test" : "review"} and repair it"
inputs = ["task"]

[outputs]
result = "implement.result"`,
    implement(early),
    ...install.map(({ id, command }, at) => commandStep(id, order[at]!, command)),
    ...(test
      ? [commandStep("test", last, test), repair(test, [...setup, ...checks, test])]
      : [review(last, setup, early)]),
  ];
  return `${sections.join("\n\n")}\n`;
}
