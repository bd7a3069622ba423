import { gc } from "../../operations/gc.js";
import { EXIT, type Handler } from "../invocation.js";
import { counted, plain } from "../terminal.js";
import { shortId } from "../views/states.js";

export const gcCommand: Handler = async (invocation) => {
  const result = await gc({
    ...invocation.place,
    dryRun: invocation.flag("dryRun"),
    olderThan: invocation.text("olderThan"),
  });
  const { dry_run, worktrees, logs, kept } = result;
  await invocation.print(result, (colors) => [
    `${dry_run ? "Would remove" : "Removed"} ${counted(worktrees.length, "worktree")}, and ${(logs.bytes / 1e6).toFixed(1)} MB of logs from ${counted(logs.tasks.length, "task")}.`,
    ...kept.map(
      ({ directory, task, reason }) =>
        `Kept ${plain(directory)} ${colors.dim(`(${shortId(task)})`)}: ${reason}`,
    ),
  ]);
  return EXIT.fine;
};
