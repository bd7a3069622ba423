import { join } from "node:path";
import { Post } from "../../engine/temporal/post.js";
import { currentRun, LOG_READER } from "../../engine/temporal/runs.js";
import { acquire } from "../../store/lock.js";
import type { Store, TaskRow } from "../../store/store.js";
import { Repository } from "../../workspace/repository.js";
import type { Place } from "../operation.js";

const FETCH_MS = 1000;

/** Returns what fetches the logs of running attempts. The task's owner fetches those that have ended. */
export function liveLogs(store: Store, row: TaskRow, place: Place): () => Promise<void> {
  const post = new Post(
    store,
    Repository.forReading(row.repo, place.env),
    currentRun(store, row),
    LOG_READER,
  );
  let fetchedAt = 0;
  return async () => {
    if (Date.now() - fetchedAt < FETCH_MS) return;
    // Two fetches into the same refs can fail.
    const lock = await acquire(join(store.taskFolder(row.id), "logs.lock"), Infinity);
    await post.obtainLogs().finally(() => lock!.release());
    fetchedAt = Date.now();
  };
}
