import type { Json } from "./plan.js";
import type { Usage } from "./usage.js";

export type Outputs = Record<string, Json>;

export interface AttemptId {
  step: string;
  /** From 1, and never used twice for a step. */
  attempt: number;
}

/** What an attempt puts on record while it runs, so that a crash loses none of it. */
export interface Checkpoint {
  /** On Temporal, the worker that has it. Empty once that has given it back. */
  worker?: string;
  /** The worktree that it was given, and the commit that was checked out there. */
  directory?: string;
  base?: string;
  /** Its files as they were before its checks ran: a commit on `base`, or `base` itself. */
  captured?: string;
  /** The blob with the agent's last message. From here on, a resume does not ask the agent again. */
  answer?: string;
  /** With `answer`, in a session: the blob of the conversation that ends with it, and of the one that it forked. */
  conversation?: string;
  continued?: string;
  /** The tokens in the conversation that it continues, before and after that was compacted. */
  compacted?: { before: number; after: number };
  events_artifact?: string;
  /** In a rerun, why the step's earlier work was not reused. */
  rerun_reason?: string;
  usage?: Usage;
  /** The agent's own count of its turns, and its name for the conversation. */
  turns?: number;
  session_id?: string;
  model?: string;
  cli_version?: string;
}

/** Fingerprints of what a step's work rests on. */
export interface Basis {
  /** By key, with its values filled in. */
  definition: Record<string, string>;
  settings: string;
  /** By step. */
  needs: Record<string, string>;
  /** Of the file changes that its ancestors made. */
  changes: string;
}

/** Set on an attempt that took over another task's work. */
interface Reused {
  reused_from?: string;
  /** Where the work was done, which may be several reruns back, and on what basis. */
  origin?: { task: string; attempt: number };
  basis?: Basis;
  /** In place of those that the attempt started with. */
  role?: string;
  plan_hash?: string;
}

/** How an attempt ended. One that was interrupted or cancelled does not count against `attempts`. */
export interface AttemptReport extends Checkpoint, Reused {
  state: "succeeded" | "failed" | "interrupted" | "cancelled";
  /** Its files, if it changed any: the commit on the task's branch if they were merged, else one on `base`. */
  commit?: string;
  /** The step's outputs. If there is a `result_blob`, that has them, and this only the start of `result`. */
  result?: Outputs;
  result_blob?: string;
  /** Outputs that passed the size limit. No step may read them. */
  overflowed?: string[];
  error?: string;
  /** Why it was interrupted through no fault of the step's. */
  paused?: "question" | "rate_limit" | "budget";
  retry_after_ms?: number;
  /** Another attempt could not help, and the failure is not one to tolerate. */
  fatal?: true;
  /** It had switched to another commit, so `commit` is no work to go on from. */
  strayed?: true;
  /** The files that it left with conflict markers. */
  conflicted?: string[];
  /** Who approved or rejected it. */
  approver?: string;
  /** The agent's verdict was `accepted = false`. */
  rejected?: true;
  checks?: { command: string[]; exit_code: number | null }[];
  /** Path to blob. */
  artifacts?: Record<string, string>;
  /** The branch's head once the attempt's work was on it. */
  integrated_head?: string;
  /** What its worker found amiss as it prepared for the task. */
  warnings?: string[];
  /** New files in the shared workspace that stay off the branch. */
  left_out?: string[];
}

/** A commit that is about to move the branch, with the attempts that end when it has. */
export interface Landing {
  /** The attempts' own commit, and that commit on top of the branch. */
  work: string;
  commit: string;
  attempts: (AttemptId & { report: AttemptReport })[];
}

export interface AttemptRecord extends Omit<AttemptReport, "state"> {
  number: number;
  state: "running" | AttemptReport["state"];
  plan_hash: string;
  /** Milliseconds since the epoch. */
  started: number;
  finished?: number;
}

/** Where an attempt keeps content that is too large for the journal. */
export interface Blobs {
  put(bytes: string | Uint8Array): string;
  putStream(chunks: AsyncIterable<Uint8Array>): Promise<string>;
  get(hash: string): string;
}

export const SUMMARY_CHARACTERS = 400;

/** The first `count` characters, never half of one. */
export function startOf(text: string, count: number): string {
  return text.length <= count ? text : [...text.slice(0, 2 * count)].slice(0, count).join("");
}

export function outputsOf(attempt: Pick<AttemptReport, "result" | "result_blob">, blobs: Blobs): Outputs {
  return attempt.result_blob ? JSON.parse(blobs.get(attempt.result_blob)) : (attempt.result ?? {});
}

const KEPT_BLOBS = 8;

/** `outputsOf` that remembers the latest large outputs, since each item of a long list may read the same one. */
export function outputReader(blobs: Blobs): (attempt: AttemptRecord) => Outputs {
  const kept = new Map<string, Outputs>();
  return (attempt) => {
    const hash = attempt.result_blob;
    const outputs = (hash && kept.get(hash)) || outputsOf(attempt, blobs);
    if (!hash) return outputs;
    kept.delete(hash);
    if (kept.set(hash, outputs).size > KEPT_BLOBS) kept.delete(kept.keys().next().value!);
    return outputs;
  };
}
