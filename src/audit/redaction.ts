import type { Blobs } from "../plan/attempt.js";
import { plannedStep } from "../plan/copies.js";
import { asText, outline } from "../plan/expr.js";
import { parsePlan } from "../plan/parse.js";
import { isAction, type Plan } from "../plan/plan.js";
import type { Repository } from "../workspace/repository.js";
import { pushRecord } from "./published.js";
import { planHashesOf, type TaskRecord } from "./record.js";

function pinnedChecks(plan: Plan, id: string): unknown {
  const step = plannedStep(plan, id);
  const checks = step && isAction(step) ? step.do.with.checks : undefined;
  return checks === undefined ? undefined : outline(checks);
}

/** A check ran with other steps' outputs filled in. Those stay on this machine, so others get it as the plan has it. */
function withoutOutputs(record: TaskRecord, plans: Map<string, Plan>): TaskRecord {
  const attempts = record.attempts.map((attempt) => {
    if (!attempt.checks) return attempt;
    const pinned = pinnedChecks(plans.get(attempt.plan_hash)!, attempt.step);
    const checks = attempt.checks.map(({ exit_code }, at) => {
      const words = Array.isArray(pinned) ? pinned[at] : undefined;
      return { command: Array.isArray(words) ? words.map(asText) : [], exit_code };
    });
    return { ...attempt, checks };
  });
  return { ...record, attempts };
}

/** Pushes the record to origin, as others may see it. */
export function publishRecord(
  repository: Repository,
  record: TaskRecord,
  blobs: Blobs,
): ReturnType<typeof pushRecord> {
  const plans = new Map(planHashesOf(record).map((hash) => [hash, parsePlan(blobs.get(hash))]));
  return pushRecord(repository, withoutOutputs(record, plans), (hash) => blobs.get(hash));
}
