import { join } from "node:path";
import type { Store, TaskRow } from "../../store/store.js";
import { runOf } from "./protocol.js";

export const currentRun = (store: Store, row: TaskRow): string =>
  runOf(row.id, store.journal(row).latestStart());

/** It exists once the run has been started, and holds the length of the journal at that time. */
export const runFileIn = (taskFolder: string, run: string): string => join(taskFolder, `${run}.started`);

/** The name under which `horde logs` fetches parcels. */
export const LOG_READER = "logs";
