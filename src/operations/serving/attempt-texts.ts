import * as z from "zod/mini";
import { pinnedSettings } from "../../engine/pinned-settings.js";
import { quote } from "../../plan/refusal.js";
import { maskerFor } from "../../steps/secrets.js";
import { loadTask } from "../../store/stored-task.js";
import type { TaskRow } from "../../store/task-row.js";
import { decode } from "../../workspace/git.js";
import { Repository } from "../../workspace/repository.js";
import { findAction, logTail } from "../logs.js";
import { hostEnvOf } from "../settings.js";
import { Denial } from "./refusals.js";
import type { Site } from "./site.js";

const MOST_BYTES = 2 ** 20;

/** Without `attempt`, the latest. */
export const attemptInput = z.strictObject({
  step: z.string(),
  attempt: z.optional(z.int().check(z.gte(1))),
});
type AttemptInput = z.infer<typeof attemptInput>;

/** The last MiB. */
export function readLog(
  site: Site,
  { id }: TaskRow,
  input: AttemptInput & { prompt?: true },
): Promise<string> {
  return logTail({ ...site.input, ...input, task: id }, MOST_BYTES);
}

/** The first MiB of what the attempt changed. */
export async function readDiff(
  { store, place }: Site,
  row: TaskRow,
  { step, attempt }: AttemptInput,
): Promise<string> {
  const task = loadTask(store, row);
  const record = task.state.steps[findAction(task, step)]!.attempts.at(
    attempt === undefined ? -1 : attempt - 1,
  );
  if (!record)
    throw new Denial("unknown", `${quote(step)} has no such attempt`, "see its attempts in the run's graph");
  if (!record.commit) return "";
  const { git } = await Repository.open(row.repo, place.env);
  const { bytes } = await git.run([
    "diff-tree",
    "--patch",
    "--find-renames",
    "--no-commit-id",
    record.commit,
  ]);
  const masker = maskerFor(pinnedSettings(store, row), hostEnvOf(place));
  const text = masker.text(decode(bytes));
  return text.length > MOST_BYTES
    ? `${text.slice(0, MOST_BYTES)}\n[cut; see the rest with \`git show ${record.commit}\`]\n`
    : text;
}
