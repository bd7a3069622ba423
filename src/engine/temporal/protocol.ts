/** What clients, workers and the workflow say to each other. Running tasks depend on every name and shape here. */
import type { AttemptId, AttemptReport, Checkpoint } from "../../plan/attempt.js";
import type { Plan } from "../../plan/plan.js";
import type { Event, Fact } from "../../scheduler/events.js";
import type { TaskStatus } from "../../scheduler/state.js";
import type { Settings } from "../../settings/schema.js";
import type { Request } from "../../store/inbox.js";
import type { Submission, TaskRow } from "../../store/task-row.js";
import type { Work } from "../../workspace/branch.js";
import type { TeamOperation } from "../coordination/teamwork.js";
import type { Rules } from "../ledger.js";

export const HEARTBEAT_TIMEOUT_MS = 10_000;

export const queues = (project: string) => ({
  /** The workflow and its chores. */
  control: `horde-${project}`,
  steps: (role: string | undefined) => `horde-${project}/${role === undefined ? "steps" : `role/${role}`}`,
  worker: (name: string) => `horde-${project}/worker/${name}`,
});

/** A run takes a task from one of its starts, which is event `seq`, until it ends or waits. This is its workflow id. */
export const runOf = (task: string, seq: number): string => `horde-${task}-${seq}`;

export const taskOf = (run: string): string => run.slice("horde-".length, run.lastIndexOf("-"));

export const seqOf = (run: string): number => Number(run.slice(run.lastIndexOf("-") + 1));

/** Marks a value that may stand in the history as it is. Every other one travels through origin. */
export const open = <T>(value: T): T => ({ open: value }) as T;

/** Stands for the JSON in that blob, or for the array of those. */
export const sealedAs = <T>(hash: string | string[]): T => ({ sealed: hash }) as T;

/** What a worker needs to know about a task besides its plan and its journal. */
export interface Brief {
  row: TaskRow;
  submission: Submission;
  settings: Partial<Settings>;
  /** The length of the journal that the run started with. */
  seq: number;
}

export interface Start {
  project: string;
  /** The blob with the `Brief`. */
  brief: string;
  rules: Rules;
  slots: number;
  /** After a continue-as-new: each open attempt's step with its `HORDE_SLOT`. */
  seats?: [step: string, slot: number][];
}

export type TaskWorkflow = (start: Start, plan: Plan, ...journal: Event[][]) => Promise<TaskStatus>;

export interface Ticket extends AttemptId {
  brief: string;
  slot: number;
}

export interface Holder extends AttemptId {
  worker: string;
}

export type Outcome =
  /** The worker is busy, or the attempt is another's. */
  | { kind: "declined" }
  /** It is to be offered again, and goes on from its checkpoint. `fault` is what was wrong with the worker. */
  | { kind: "left"; worker: string; checkpoint?: Checkpoint; fault?: string; staysHome?: boolean }
  | { kind: "ended"; worker: string; report: AttemptReport; fault?: string }
  /** Its attempts end once it is on the branch. */
  | { kind: "offered"; worker: string; work: Omit<Work, "message"> };

export type Placed = { commit?: string } | { conflicts: string[] };

export interface Activities {
  attempt(ticket: Ticket): Promise<Outcome>;
}

/** Any worker may do these, any number of times. */
export interface Chores {
  /** Each on top of those before it. Nothing moves until the workflow accepts the result. */
  place(head: string, works: Pick<Work, "commit" | "base">[]): Promise<Placed[]>;
  read(blobs: string[]): Promise<AttemptReport["result"][]>;
  /** Leaves the run's journal, the branch and the record in origin. */
  close(brief: string): Promise<void>;
}

/** An Update. A revision is answered with whether its plan's parent was still the task's plan. */
export type Change =
  | Extract<Request, { kind: "decision" | "answer" }>
  | { kind: "call"; holder: Holder; operation: TeamOperation; input: unknown }
  | { kind: "note"; holder?: Holder; fact: Fact }
  | { kind: "revision"; holder?: Holder; plan: Plan; fact: Fact };

export interface Page {
  events: Event[];
  hasMore: boolean;
}

export const NAMES = {
  workflow: "hordeTask",
  /** A Query. */
  events: "events",
  /** An Update. */
  change: "change",
  /** Signals. */
  claim: "claim",
  progress: "progress",
  cancel: "cancel",
} as const;

/** The type of the failure with which a run that is closing turns down an Update. */
export const CLOSING = "Closing";
