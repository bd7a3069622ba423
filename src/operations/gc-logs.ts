import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../process/files.js";
import type { Store } from "../store/store.js";
import type { Submission } from "../store/task-row.js";

/** It stands in a log's place, so that `horde logs` says why there is no more. */
const NOTICE = "[horde] `horde gc` has removed this log\n";

/** The tasks that ended by `cutoff`, less those whose logs a later rerun shows as its own. */
function oldTasks(store: Store, cutoff: number): { id: string; eventBlobs: string[] }[] {
  const tasks = store.ages();
  const needed = new Set<string>();
  return tasks.flatMap(({ id, hasEnded, latest, submission }) => {
    if (hasEnded && latest <= cutoff && !needed.has(id) && !store.hasOwner(id))
      return { id, eventBlobs: store.eventBlobsOf(id) };
    const { rerun }: Submission = JSON.parse(submission);
    if (rerun) needed.add(rerun.of);
    return [];
  });
}

/** Prompts stay, since an audit shows them. */
export function clearOldLogs(
  store: Store,
  cutoff: number,
  isDry: boolean,
): { tasks: string[]; bytes: number } {
  const cleared = { tasks: [] as string[], bytes: 0 };
  // Blobs are named by their content, so an event stream and an answer can be one file.
  const needed = new Set(store.neededBlobs());
  for (const { id, eventBlobs } of oldTasks(store, cutoff)) {
    const folder = join(store.taskFolder(id), "steps");
    const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
    const named = (file: string): string[] =>
      names.filter((name) => name.endsWith(`/${file}`)).map((name) => join(folder, name));
    const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const logs = named(FILES.log).filter(
      (path) => sizeOf(path) !== NOTICE.length || readFileSync(path, "utf8") !== NOTICE,
    );
    const streams = eventBlobs.filter((hash) => !needed.has(hash)).map((hash) => store.blobs.pathOf(hash));
    const others = [...named(FILES.events), ...streams].filter((path) => existsSync(path));
    if (logs.length + others.length === 0) continue;
    cleared.tasks.push(id);
    cleared.bytes += [...logs, ...others].reduce((sum, path) => sum + sizeOf(path), 0);
    for (const path of isDry ? [] : logs) writeFileSync(path, NOTICE);
    for (const path of isDry ? [] : others) rmSync(path, { force: true });
  }
  return cleared;
}
