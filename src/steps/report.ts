import { type AttemptReport, type Blobs, SUMMARY_CHARACTERS, startOf } from "../plan/attempt.js";
import { asText } from "../plan/expr.js";
import { someOf } from "../plan/refusal.js";
import type { Landed } from "../workspace/branch.js";

const LARGEST_INLINE_OUTPUTS = 2048;

/** An attempt's report in the making. It has failed if it has an error, unless it is paused. */
export type Draft = Omit<AttemptReport, "state">;

/** The report as it is journalled: large outputs go to a blob. */
export function seal(draft: Draft, blobs: Blobs): AttemptReport {
  const state = draft.paused ? "interrupted" : draft.error === undefined ? "succeeded" : "failed";
  const outputs = JSON.stringify(draft.result ?? {});
  if (draft.result_blob || outputs.length <= LARGEST_INLINE_OUTPUTS) return { ...draft, state };
  const result = { result: startOf(asText(draft.result!.result ?? ""), SUMMARY_CHARACTERS) };
  return { ...draft, state, result, result_blob: blobs.put(outputs) };
}

/** Adds a cause of failure to those that a report already has. */
export function withFailure<T extends Draft>(report: T, error: string): T & { state: "failed" } {
  return {
    ...report,
    state: "failed",
    paused: undefined,
    error: report.error === undefined ? error : `${report.error}\n${error}`,
  };
}

/** The report once its commit has been offered to the branch. */
export function afterLanding(report: AttemptReport, landed: Landed): AttemptReport {
  if (!("conflicts" in landed))
    return { ...report, commit: landed.commit ?? report.commit, integrated_head: landed.head };
  const paths = someOf(landed.conflicts);
  return withFailure(
    report,
    `merge conflict with another step's work in ${paths}; order the two with needs, or give both a scope that holds these paths`,
  );
}
