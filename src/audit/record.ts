import * as z from "zod/mini";
import { failure, type Refusal } from "../plan/refusal.js";

const hash = z.string().check(z.regex(/^sha256:[0-9a-f]{64}$/));
const digest = z.string().check(z.regex(/^[0-9a-f]{64}$/));
const commit = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const sides = z.optional(z.object({ before: digest, after: digest }));
const optionalText = z.optional(z.string());

export const TASK_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const attempt = z.object({
  step: z.string(),
  attempt: z.int(),
  state: z.string(),
  plan_hash: hash,
  role: optionalText,
  model: optionalText,
  cli_version: optionalText,
  approver: optionalText,
  checks: z.optional(z.array(z.object({ command: z.array(z.string()), exit_code: z.nullable(z.number()) }))),
  /** Where reused work was done. */
  origin: z.optional(z.object({ task: z.string().check(z.regex(TASK_ID)), attempt: z.int() })),
  /** Its commit on the branch. */
  commit: z.optional(commit),
});

/** Milliseconds since the epoch, as far as a date can go. */
const time = z.int().check(z.gte(0), z.lte(8.64e15));

/** What audit knows about a task. It holds no output, no log and no file content, so it can be published. */
const record = z.object({
  format: z.literal(1),
  task: z.string().check(z.regex(TASK_ID)),
  template: z.string(),
  /** What to compile to get today's version: a name, or a path in the repository. */
  source: z.string(),
  status: z.string(),
  plan_hash: hash,
  settings_hash: hash,
  /** It was run with `--unlocked`, against the lock file. */
  unlocked: z.boolean(),
  rerun_of: optionalText,
  started: time,
  finished: time,
  /** Both are empty for a task without a branch. */
  base: z.union([commit, z.literal("")]),
  head: z.union([commit, z.literal("")]),
  attempts: z.array(attempt),
  /** The branch, oldest first, each commit with its patch's digest. One that no attempt names is a person's. */
  commits: z.array(z.object({ commit, diff: digest, sides })),
  /** The digest of the patch from base to head. */
  diff: z.optional(digest),
  sides,
  /** For each file, who wrote the lines that this patch adds: runs of [count, position in `commits` or -1]. */
  lines: z.array(z.tuple([z.string(), z.array(z.tuple([z.int(), z.int()]))])),
});

export type TaskRecord = z.infer<typeof record>;
export type RecordedAttempt = z.infer<typeof attempt>;

export function damagedRecord(task: string, fault: string): Refusal {
  return failure(
    `the record of task ${task} is damaged: ${fault}`,
    "have the person who ran it run `horde publish` again, then audit with --fetch",
  );
}

export function parseRecord(json: string, task: string): TaskRecord {
  let data: { format?: unknown } | null;
  try {
    data = JSON.parse(json);
  } catch {
    throw damagedRecord(task, "it is not JSON");
  }
  if (typeof data?.format === "number" && data.format > 1)
    throw failure(`the record of task ${task} was written by a newer horde`, "upgrade horde");
  const result = record.safeParse(data);
  if (!result.success)
    throw damagedRecord(task, `${result.error.issues[0]!.path.join(".") || "its form"} is not valid`);
  if (result.data.task !== task) throw damagedRecord(task, `it describes task ${result.data.task}`);
  return result.data;
}

/** The digests by which a commit without trailers finds this record. */
export function digestsOf({ diff, commits }: TaskRecord): string[] {
  return [...new Set([...(diff ? [diff] : []), ...commits.map((each) => each.diff)])];
}

/** The commits on the task's branch that no step made. */
export function manualCommitsOf({ commits, attempts }: TaskRecord): string[] {
  const made = new Set(attempts.map((each) => each.commit));
  return commits.flatMap((each) => (made.has(each.commit) ? [] : each.commit));
}

/** The task's plan first, then those that reused steps ran under. */
export function planHashesOf({ plan_hash, attempts }: TaskRecord): string[] {
  return [...new Set([plan_hash, ...attempts.map((each) => each.plan_hash)])];
}
