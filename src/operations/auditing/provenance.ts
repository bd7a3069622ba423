import type { Archive } from "../../audit/archive.js";
import { manualCommitsOf, planHashesOf, type RecordedAttempt } from "../../audit/record.js";
import { faultInBranch, type Trace, traceCommit } from "../../audit/trace.js";
import type { Plan } from "../../plan/plan.js";
import { branchOf } from "../../workspace/names.js";
import type { Place } from "../operation.js";
import { type Target, taskNamed } from "./target.js";

/** Who made a result, and under which plans. */
export interface Provenance extends Trace {
  /** The author's plan, or else the task's. */
  planHash: string;
  plans: Map<string, Plan>;
  manual: string[];
  /** Set if one attempt made all of it. */
  author?: RecordedAttempt;
}

type Result = Exclude<Target, { kind: "plan" }>;

async function traceOf(archive: Archive, target: Result, place: Place, only?: string): Promise<Trace> {
  if (target.kind === "task") {
    const record = (await archive.record(target.task))!;
    const fault = await faultInBranch(archive, record, branchOf(record.task));
    return { record, commit: record.head, attempts: record.attempts, fault };
  }
  const task = only === undefined ? undefined : await taskNamed(archive, place, only);
  return target.kind === "line"
    ? traceCommit(archive, target.blamed.commit, { line: target.blamed, task })
    : traceCommit(archive, target.commit, { task });
}

/** `only` names the task to check a commit against. */
export async function provenanceOf(
  archive: Archive,
  target: Result,
  place: Place,
  only?: string,
): Promise<Provenance> {
  const trace = await traceOf(archive, target, place, only);
  const { record, attempts } = trace;
  const plans = new Map<string, Plan>();
  for (const hash of planHashesOf(record)) plans.set(hash, await archive.plan(record.task, hash));
  // A statement about a line has the line's whole commit as its subject.
  const manual = target.kind === "task" || trace.match === "squash" ? manualCommitsOf(record) : [];
  const isWhole = target.kind === "line" || (target.kind === "commit" && manual.length === 0);
  const author = isWhole && attempts.length === 1 ? attempts[0] : undefined;
  return { ...trace, plans, manual, author, planHash: author?.plan_hash ?? record.plan_hash };
}
