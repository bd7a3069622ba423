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

/** Runs `workspace.setup` unless the worktree is set up for its files. Returns the error if that fails. */
export async function setUp(attempt: Attempt, worktree: Worktree): Promise<string | undefined> {
  const { setup: argv, setup_inputs: inputs = SETUP_INPUTS } = attempt.task.settings.workspace ?? {};
  const { additions, privateGit, directory } = worktree;
  if (!argv) return undefined;
  if (await additions.isSetUp({ argv, inputs })) return void (await privateGit.configure(additions.settings));
  const others = new Set((await privateGit.settings()).map(String));
  for (const setting of additions.settings) others.delete(String(setting));
  const error = await worktree.keepingTrackedFiles(() =>
    additions.setUp({ argv, inputs }, () => runSetup(attempt, argv, directory)),
  );
  if (error !== undefined) return attempt.runner.masker.text(`the workspace setup failed: ${error}`);
  await additions.noteSetUp((await privateGit.settings()).filter((setting) => !others.has(String(setting))));
  return undefined;
}

/** The step has not run, so there is nothing that another attempt or a repair could mend. */
export const notSetUp = (error: string): { error: string; fatal: true } => ({
  error: `${error}\nThe step was not started. Fix the cause and resume; a changed setting takes \`horde rerun\`.`,
  fatal: true,
});
