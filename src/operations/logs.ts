import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { roleOf } from "../plan/action.js";
import { suggest } from "../plan/nearest.js";
import { type ActionStep, isAction } from "../plan/plan.js";
import { quote, Refusal, someOf } from "../plan/refusal.js";
import { FILES } from "../process/files.js";
import { hasEnded } from "../scheduler/state.js";
import { catchUp, loadTask, type StoredTask } from "../store/stored-task.js";
import { evidenceFolder } from "./evidence.js";
import { findFollowed } from "./follow.js";
import { taskKeys, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";

const POLL_MS = 100;

export const logsInput = z.strictObject({
  ...taskKeys,
  step: z.string(),
  attempt: z.optional(z.int().check(z.gte(1))),
  /** Goes on until the step ends, or the attempt if one is named. */
  follow: z.optional(z.boolean()),
  /** What the agent was sent, in place of the log. */
  prompt: z.optional(z.boolean()),
});
export type LogsInput = z.infer<typeof logsInput>;

export function findAction({ graph, state }: StoredTask, id: string): number {
  // By its author's name, a step in a loop means its latest copy that has run.
  const named = graph.steps.findLastIndex(
    (step, at) => step.name === id && state.steps[at]!.attempts.length > 0,
  );
  const at = graph.position.get(id) ?? (named < 0 ? undefined : named);
  if (at !== undefined && isAction(graph.steps[at]!)) return at;
  const names = graph.steps.filter(isAction).map((step) => step.id);
  if (at === undefined)
    throw new Refusal(
      `the task has no step ${quote(id)}`,
      suggest(id, names, `its steps are ${someOf(names)}`),
    );
  throw new Refusal(
    `${quote(id)} ${graph.bodies.has(id) ? "repeats" : "is an inclusion"}`,
    `name one of its steps: ${someOf(names.filter((name) => name.startsWith(`${id}.`) || name.startsWith(`${id}[`)))}`,
  );
}

type Write = (chunk: Uint8Array) => void | Promise<void>;

/** Chooses where in a file of this size to start. */
type Seek = (size: number) => number;

/** Returns how far it got. */
async function copyFrom(file: string, copied: number, write: Write, seek?: Seek): Promise<number> {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) return copied;
  let offset = seek?.(size) ?? copied;
  for await (const chunk of createReadStream(file, { start: offset })) {
    offset += chunk.length;
    await write(chunk);
  }
  return offset;
}

/** Writes an attempt's output, by default the latest attempt's. `seek` is not for `follow`. */
export async function logs(raw: LogsInput, write: Write, seek?: Seek): Promise<void> {
  const input = checkInput(logsInput, raw);
  const place = placeOf(input);
  await withStore(place, async (store) => {
    const task = loadTask(store, await findFollowed(store, place, input.task));
    const { id } = task.row;
    const at = findAction(task, input.step);
    const step = task.state.steps[at]!;
    if (input.prompt && roleOf(task.graph.steps[at] as ActionStep) === undefined) {
      throw new Refusal(
        `${quote(input.step)} is not an agent step, so it has no prompt`,
        "leave out --prompt",
      );
    }
    const fetchLogs =
      task.submission.temporal && (await import("./temporal/live-logs.js")).liveLogs(store, task.row, place);
    const first = input.attempt ?? Math.max(1, step.attempts.length);
    let [attempt, offset] = [first, 0];
    for (let mayGoOn = true; mayGoOn; ) {
      mayGoOn = input.follow === true && store.hasOwner(id);
      catchUp(store, task);
      if (step.status === "running") await fetchLogs?.();
      for (
        ;
        attempt <= Math.min(step.attempts.length, input.attempt ?? Infinity);
        [attempt, offset] = [attempt + 1, 0]
      ) {
        const folder = evidenceFolder(store, id, task.graph.steps[at]!.id, step.attempts[attempt - 1]!);
        offset = await copyFrom(join(folder, input.prompt ? FILES.prompt : FILES.log), offset, write, seek);
        if (step.attempts[attempt - 1]!.state === "running") break;
      }
      mayGoOn &&= !hasEnded(step) && attempt <= (input.attempt ?? Infinity);
      if (mayGoOn) await sleep(POLL_MS);
    }
    if (first <= step.attempts.length) return;
    const has = step.attempts.length > 0 ? `has no attempt ${first}` : `has not run (it is ${step.status})`;
    throw new Refusal(`step ${quote(input.step)} ${has}`, "see its attempts with `horde inspect`");
  });
}

/** The end of what `logs` writes, below a line that says how much is left out. */
export async function logTail(input: LogsInput, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let skipped = 0;
  await logs(
    input,
    (chunk) => void chunks.push(chunk),
    (size) => {
      skipped = Math.max(0, size - maxBytes);
      return skipped;
    },
  );
  // The file may have grown while it was read.
  const read = Buffer.concat(chunks);
  const tail = read.subarray(-maxBytes);
  const cut = skipped + read.length - tail.length;
  return `${cut > 0 ? `[${cut} earlier bytes are left out; raise max_bytes to see them]\n` : ""}${tail}`;
}
