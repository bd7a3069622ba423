import { runCommand } from "./command.js";
import type { Attempt } from "./context.js";
import type { Draft } from "./report.js";

/** Whatever the step said or did, it goes on only once its question has been answered. */
export function pausedForQuestion({ colleagues }: Attempt): Draft | undefined {
  const question = colleagues.awaitedQuestion();
  return question === undefined
    ? undefined
    : { paused: "question", error: `it asked the question ${question}` };
}

/** Runs `work` as the part of the attempt that the idle budget watches. */
export async function watched(attempt: Attempt, cwd: string, work: () => Promise<Draft>): Promise<Draft> {
  attempt.watchIn(cwd);
  try {
    return { ...(await work()), ...pausedForQuestion(attempt) };
  } finally {
    attempt.watchIn(undefined);
  }
}

/** A command, or an environment with its test. */
export function runProgram(attempt: Attempt, cwd: string): Promise<Draft> {
  return watched(attempt, cwd, async () =>
    attempt.step.do.kind === "environment"
      ? (await import("./environment/environment.js")).runEnvironment(attempt, cwd)
      : runCommand(attempt, cwd),
  );
}
