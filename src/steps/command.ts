import { existsSync, readFileSync, statSync } from "node:fs";
import type { Outputs } from "../plan/attempt.js";
import { DEEPEST_JSON, isTooDeep } from "../plan/nesting.js";
import { quote } from "../plan/refusal.js";
import { OUTPUT_LIMIT, OVER_LIMIT } from "../process/capture.js";
import type { Exit } from "../process/runner.js";
import type { Attempt } from "./context.js";
import { declaredOutputs } from "./output-types.js";
import type { Draft } from "./report.js";

/** The program as its author wrote it, past the variables that the compiler sets for a shell. */
export function programOf(argv: readonly string[]): string {
  return argv.find((word) => word !== "/usr/bin/env" && !word.startsWith("HORDE_VALUE_")) ?? "";
}

export function failureOf(attempt: Attempt, what: string, exit: Exit): string | undefined {
  if (exit.fault === undefined) return undefined;
  return [attempt.timedOut() ?? `${what} ${exit.fault}`, exit.tail].filter(Boolean).join("\n");
}

export function withoutTrailingNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end -= text[end - 2] === "\r" ? 2 : 1;
  return text.slice(0, end);
}

function readOutputFile({ runner }: Attempt): string | { tooLarge: true } | undefined {
  const file = runner.file("outputs");
  if (!existsSync(file)) return undefined;
  const stats = statSync(file);
  if (!stats.isFile() || stats.size === 0) return undefined;
  return stats.size > OUTPUT_LIMIT ? { tooLarge: true } : runner.masker.text(readFileSync(file, "utf8"));
}

function typedOutputs(attempt: Attempt, exit: Exit): { outputs: Outputs; error?: string } {
  const types = attempt.action.output_types;
  if (!types) return { outputs: {} };
  const written = readOutputFile(attempt);
  const source = written === undefined ? "stdout" : "$HORDE_OUTPUT";
  const failure = (fault: string) => ({
    outputs: {},
    error: `missing declared output ${Object.keys(types).join(", ")}: ${source} ${fault}; write one JSON object to the file $HORDE_OUTPUT`,
  });
  if (typeof written === "object" || (written === undefined && exit.overflowed.includes("stdout")))
    return failure(`holds ${OVER_LIMIT}`);
  let given: unknown;
  try {
    given = JSON.parse((written ?? exit.stdout).trim());
  } catch {
    return failure("is not JSON");
  }
  if (isTooDeep(given)) return failure(`is nested more than ${DEEPEST_JSON} levels deep`);
  return typeof given === "object" && given && !Array.isArray(given)
    ? attempt.runner.masker.json(declaredOutputs(given as Outputs, types))
    : failure("is not an object");
}

export async function runCommand(attempt: Attempt, cwd: string): Promise<Draft> {
  const { command: argv = [], env } = attempt.action;
  attempt.startClock();
  return commandDraft(attempt, argv, await attempt.runner.run({ argv, cwd, env }));
}

/** The outputs and the failure of a command that has ended. */
export function commandDraft(attempt: Attempt, argv: readonly string[], exit: Exit): Draft {
  const { code, stdout, stderr, latencyMs } = exit;
  const typed = typedOutputs(attempt, exit);
  const process = { exit_code: code, success: code === 0, stdout, stderr, latency_ms: latencyMs };
  const overflowed = exit.overflowed.map((stream) => `process.${stream}`);
  if (exit.overflowed.includes("stdout") && !("result" in typed.outputs)) overflowed.push("result");
  return {
    result: { result: withoutTrailingNewlines(stdout), process, ...typed.outputs },
    error: failureOf(attempt, attempt.runner.masker.text(programOf(argv)), exit) ?? typed.error,
    ...(overflowed.length > 0 && { overflowed }),
  };
}

/** Runs the step's checks until one fails. */
export async function runChecks(attempt: Attempt, cwd: string): Promise<Draft> {
  const { runner, action } = attempt;
  if (!action.checks) return {};
  const checks: Draft["checks"] = [];
  for (const argv of action.checks) {
    const command = argv.map((word) => runner.masker.text(word));
    const shown = command.slice(command.indexOf(programOf(command))).join(" ");
    runner.log(`[horde] check: ${shown}`);
    const exit = await runner.run({ argv, cwd, env: action.env });
    checks.push({ command, exit_code: exit.code });
    const error = failureOf(attempt, `the check ${quote(shown)}`, exit);
    if (error !== undefined) return { checks, error };
  }
  return { checks };
}
