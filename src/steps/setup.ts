import { quote } from "../plan/refusal.js";
import { SETUP_INPUTS } from "../settings/schema.js";
import type { Worktree } from "../workspace/worktree.js";
import type { Attempt } from "./context.js";

async function runSetup({ runner, task }: Attempt, argv: string[], cwd: string): Promise<string | undefined> {
  const seconds = task.settings.timeout_seconds;
  const signal = AbortSignal.timeout(seconds * 1000);
  runner.log(`[horde] setup: ${argv.join(" ")}`);
  const { fault, tail } = await runner.run({ argv, cwd, signal });
  task.signal.throwIfAborted();
  if (fault === undefined) return undefined;
  return [`${quote(argv.join(" "))} ${signal.aborted ? `timed out after ${seconds} s` : fault}`, tail]
    .filter(Boolean)
    .join("\n");
}

/**
 * Runs `workspace.setup` unless the worktree is set up for its files. Returns the error if that fails.
 * `isStaged` says that the index has the files as they should be, so that the setup's edits to them can be taken back.
 */
export async function setUp(
  attempt: Attempt,
  worktree: Worktree,
  isStaged = true,
): Promise<string | undefined> {
  const { setup: argv, setup_inputs: inputs = SETUP_INPUTS } = attempt.task.settings.workspace ?? {};
  const { additions } = worktree;
  if (!argv || (await additions.isSetUp({ argv, inputs }))) return undefined;
  const error = await additions.setUp({ argv, inputs }, () => runSetup(attempt, argv, worktree.directory));
  if (isStaged) await worktree.discardUnstaged();
  if (error !== undefined) return attempt.runner.masker.text(`the workspace setup failed: ${error}`);
  await additions.noteSetUp();
  return undefined;
}

/** The step has not run, so there is nothing that another attempt or a repair could mend. */
export const notSetUp = (error: string): { error: string; fatal: true } => ({
  error: `${error}\nThe step was not started. Fix the cause and resume; a changed setting takes \`horde rerun\`.`,
  fatal: true,
});
