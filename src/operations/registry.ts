import { WORKER_OPERATIONS, type WorkerOperation } from "../plan/worker-operations.js";
import { quote, Refusal, suggest } from "./errors.js";
import { isWorker, refuseWorker } from "./operation-access.js";
import type { Caller, Entry } from "./registry-entry.js";

export type { Caller, Entry } from "./registry-entry.js";

/** Horde's own scripts pass these two. Naming another task or step must not quietly act on this one. */
const IDENTITY = { task: "HORDE_TASK_ID", worker: "HORDE_STEP_ID" };

function withoutIdentity(input: unknown, env: NodeJS.ProcessEnv): unknown {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return input;
  const rest: Record<string, unknown> = { ...input };
  for (const [key, variable] of Object.entries(IDENTITY)) {
    if (rest[key] !== undefined && rest[key] !== env[variable])
      throw new Refusal(`a worker operation acts only for its own ${key}`, `leave out "${key}"`);
    delete rest[key];
  }
  return rest;
}

function workerEntry(name: WorkerOperation): Entry {
  const { description, input } = WORKER_OPERATIONS[name];
  return {
    description,
    load: async () => ({
      input,
      perform: async (given, { dataDir, env }) =>
        (await import("./worker.js")).callAsWorker(name, withoutIdentity(given, env), { dataDir, env }),
    }),
  };
}

const operatorEntries = async () => (await import("./registry-operator.js")).OPERATOR_OPERATIONS;

/** What this caller may ask for, by name: a step's operations, or else an operator's. */
export async function operationsFor(env: NodeJS.ProcessEnv): Promise<Map<string, Entry>> {
  if (!isWorker(env)) return new Map(Object.entries(await operatorEntries()));
  return new Map(
    (Object.keys(WORKER_OPERATIONS) as WorkerOperation[]).map((name) => [name, workerEntry(name)]),
  );
}

async function findOperation(name: string, env: NodeJS.ProcessEnv): Promise<Entry> {
  const operations = await operationsFor(env);
  const entry = operations.get(name);
  if (entry) return entry;
  if (Object.hasOwn(await operatorEntries(), name)) refuseWorker(env);
  if (Object.hasOwn(WORKER_OPERATIONS, name))
    throw new Refusal(
      `${name} is a worker operation, which only a running step may call`,
      `call it from a step, as "$HORDE_BIN" call ${name}`,
    );
  throw new Refusal(
    `there is no operation ${quote(name)}`,
    suggest(name, [...operations.keys()], "`horde call` lists them"),
  );
}

/** The answer, as every face passes it on: JSON, or the text of an operation that returns text. */
export async function callOperation(
  name: string,
  input: unknown,
  caller: Caller,
): Promise<{ text: string; raw: boolean }> {
  const { load, raw = false } = await findOperation(name, caller.env);
  const result = await (await load()).perform(input, caller);
  return { text: raw ? String(result) : JSON.stringify(result ?? null, null, 2), raw };
}
