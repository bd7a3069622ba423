import { resolve } from "node:path";
import * as z from "zod/mini";
import { Archive } from "../../audit/archive.js";
import { type Statement, statementOf } from "../../audit/attestation.js";
import { fetchRecords } from "../../audit/published.js";
import type { RecordedAttempt } from "../../audit/record.js";
import { OBJECTIVE } from "../../compiler/template.js";
import { failure, Refusal } from "../../plan/refusal.js";
import { branchOf } from "../../workspace/names.js";
import { Repository } from "../../workspace/repository.js";
import { withStore } from "../lookup.js";
import { checkInput, type Place, placeKeys, placeOf } from "../operation.js";
import { type Drift, driftOf } from "./drift.js";
import { type PromptEvidence, promptOf } from "./prompt.js";
import { provenanceOf } from "./provenance.js";
import { resolveTarget, type Target } from "./target.js";

export const auditInput = z.strictObject({
  ...placeKeys,
  /** A commit, `FILE:LINE`, a task or a plan hash. */
  target: z.string().check(z.minLength(1)),
  /** First get the records that were published to origin. */
  fetch: z.optional(z.boolean()),
  prompt: z.optional(z.boolean()),
  /** Check a commit against this task, where several made the same diff. */
  task: z.optional(z.string()),
});
export type AuditInput = z.infer<typeof auditInput>;

export interface AuditedAttempt extends RecordedAttempt {
  prompt?: PromptEvidence | null;
}

/** Of a commit, a line or a task. Unless it is verified, it names no step. */
export interface ResultAudit extends Drift {
  kind: "commit" | "line" | "task";
  /** The plan's bytes match their hash, and the diff is the recorded one. */
  verified: boolean;
  /** Why not. */
  reason: string | null;
  commit: string;
  /** How the commit relates to the task: it is one step's, or all of the task's work. */
  match: "step" | "squash" | null;
  task: string;
  status: string;
  template: string;
  objective: string;
  inputs: Record<string, string>;
  plan_hash: string;
  pins: Record<string, string>;
  settings_hash: string;
  unlocked: boolean;
  rerun_of: string | null;
  /** Unix seconds. */
  started: number;
  /** These are set when exactly one attempt made it. */
  step: string | null;
  attempt: number | null;
  role: string | null;
  model: string | null;
  checks: NonNullable<RecordedAttempt["checks"]>;
  prompt?: PromptEvidence | null;
  /** The attempts that made it. For a task, all of them. */
  attempts: AuditedAttempt[];
  /** Commits that a person added to the task's branch, and that are part of this result. */
  manual_commits: string[];
}

export interface PlanAudit extends Drift {
  kind: "plan";
  verified: true;
  plan_hash: string;
  tasks: string[];
  pins: Record<string, string>;
  objective: string;
}

export type Audit = ResultAudit | PlanAudit;

function withArchive<T>(
  input: AuditInput,
  work: (archive: Archive, target: Target, place: Place) => Promise<T>,
): Promise<T> {
  const place = placeOf(input);
  const open = (root: string): Promise<Repository> => Repository.open(root, place.env);
  return withStore(place, async (store) => {
    if (input.fetch) await fetchRecords(await open(place.repo));
    const archive = new Archive(
      store,
      place.inRepository ? Repository.forReading(place.repo, place.env) : undefined,
      open,
    );
    return work(
      archive,
      await resolveTarget(archive, place, input.target, resolve(input.repo ?? ".")),
      place,
    );
  });
}

async function auditPlan(
  archive: Archive,
  { hash, tasks }: Extract<Target, { kind: "plan" }>,
  place: Place,
): Promise<PlanAudit> {
  const [record, plan] = await Promise.all([archive.record(tasks[0]!), archive.plan(tasks[0]!, hash)]);
  const objective = plan.inputs[OBJECTIVE] ?? "";
  return {
    kind: "plan",
    verified: true,
    plan_hash: hash,
    tasks,
    pins: plan.pins,
    objective,
    ...(await driftOf(archive, place, record!, plan)),
  };
}

/** Says which plan, step and model produced a result. What is unknown or damaged is thrown; what is known but differs is returned unverified. */
export async function audit(raw: AuditInput): Promise<Audit> {
  const input = checkInput(auditInput, raw);
  return withArchive(input, async (archive, target, place): Promise<Audit> => {
    if (target.kind === "plan") return auditPlan(archive, target, place);
    const { record, commit, match, fault, planHash, plans, ...found } = await provenanceOf(
      archive,
      target,
      place,
      input.task,
    );
    const plan = plans.get(planHash)!;
    const attempts: AuditedAttempt[] = found.attempts.map((attempt) =>
      input.prompt
        ? { ...attempt, prompt: promptOf(archive, record.task, plans.get(attempt.plan_hash)!, attempt) }
        : attempt,
    );
    const only = found.author && attempts[0];
    return {
      kind: target.kind,
      verified: fault === undefined,
      reason: fault ?? null,
      commit,
      match: match ?? null,
      task: record.task,
      status: record.status,
      template: record.template,
      objective: plan.inputs[OBJECTIVE] ?? "",
      inputs: plan.inputs,
      plan_hash: planHash,
      pins: plan.pins,
      settings_hash: record.settings_hash,
      unlocked: record.unlocked,
      rerun_of: record.rerun_of ?? null,
      started: Math.floor(record.started / 1000),
      step: only?.step ?? null,
      attempt: only?.attempt ?? null,
      role: only?.role ?? null,
      model: only?.model ?? null,
      checks: only?.checks ?? [],
      prompt: only?.prompt,
      attempts,
      manual_commits: target.kind === "line" ? [] : found.manual,
      ...(await driftOf(archive, place, record, plan)),
    };
  });
}

/** An in-toto statement about a verified commit or task. */
export async function attest(raw: AuditInput): Promise<Statement> {
  const input = checkInput(auditInput, raw);
  return withArchive(input, async (archive, target, place) => {
    if (target.kind === "plan")
      throw new Refusal(
        "a plan is not a result, so there is nothing to attest",
        `name one of its tasks, such as ${target.tasks[0]}`,
      );
    const { record, commit, attempts, fault, planHash, plans, manual } = await provenanceOf(
      archive,
      target,
      place,
      input.task,
    );
    if (fault !== undefined)
      throw failure(`${input.target} is not verified: ${fault}`, "only a verified result can be attested");
    if (target.kind === "task" && record.status === "running")
      throw failure(`task ${record.task} is still running`, "wait for it with `horde watch`");
    if (!record.base)
      throw new Refusal("the task worked in a folder, so there is no commit to attest", "leave out --attest");
    const name = target.kind === "task" ? branchOf(record.task) : commit;
    return statementOf({ name, commit }, record, plans.get(planHash)!, planHash, attempts, manual);
  });
}
