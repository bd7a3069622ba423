import { resolve } from "node:path";
import { pinnedSettings } from "../engine/pinned-settings.js";
import { sha256Hex } from "../plan/hash.js";
import type { Json } from "../plan/plan.js";
import { Refusal } from "../plan/refusal.js";
import { checkWorkerInput, WORKER_TOKEN, type WorkerOperation } from "../plan/worker-operations.js";
import { maskerFor } from "../steps/secrets.js";
import { Store } from "../store/store.js";
import { askOwner } from "./ask-owner.js";

export { WORKER_OPERATIONS, WORKER_TOKEN, type WorkerOperation } from "../plan/worker-operations.js";

const FROM_A_STEP = "make worker calls from inside a step, while it runs";

/** A worker operation, on behalf of the attempt whose token is in the environment. */
export async function callAsWorker(
  operation: WorkerOperation,
  input: unknown,
  { dataDir, env = process.env }: { dataDir?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Json> {
  const [token, directory] = [env[WORKER_TOKEN], dataDir ?? env.HORDE_DATA_DIR];
  if (!token || !directory)
    throw new Refusal(`${operation} needs ${WORKER_TOKEN} and HORDE_DATA_DIR`, FROM_A_STEP);
  const checked = checkWorkerInput(operation, input);
  const store = new Store(resolve(directory));
  try {
    const task = token.split(".")[0]!;
    const row = store.withPrefix(task).find(({ id }) => id === task);
    const stale = new Refusal("this worker token belongs to no running attempt", FROM_A_STEP);
    if (!row) throw stale;
    // Masked here, since the request passes through the store.
    const masker = maskerFor(pinnedSettings(store, row), env).with(token);
    return await askOwner(
      store,
      row,
      { kind: "worker", token: sha256Hex(token), operation, input: masker.json(checked) },
      () => Promise.reject(stale),
    );
  } finally {
    store.close();
  }
}
