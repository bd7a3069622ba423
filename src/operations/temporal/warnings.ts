import { noticeIn } from "../../engine/notice.js";
import { placeOf } from "../../plan/action.js";
import { isAction } from "../../plan/plan.js";
import { someOf } from "../../plan/refusal.js";
import type { Store } from "../../store/store.js";
import type { StoredTask } from "../../store/stored-task.js";

export function fleetWarnings(store: Store, { row, submission, graph, state }: StoredTask): string[] {
  if (!submission.temporal) return [];
  const notice = state.status === "running" ? noticeIn(store.taskFolder(row.id)) : undefined;
  const attempts = graph.steps
    .flatMap((step, at) => (isAction(step) && placeOf(step) === "shared" ? state.steps[at]!.attempts : []))
    .sort((a, b) => a.started - b.started);
  // What was cut short before any step had ended there is done again in full.
  const since = attempts.findIndex(({ state }) => state === "succeeded" || state === "failed");
  const counted = since < 0 ? [] : attempts.slice(since);
  const homes = [...new Set(counted.flatMap(({ worker }) => worker || []))];
  const moved = `the shared workspace moved between the workers ${someOf(homes)}, without the uncommitted files of earlier steps; have workspace.setup make those that later steps need`;
  const ofWorkers = state.steps.flatMap(({ attempts }) =>
    attempts.flatMap(({ worker, warnings = [] }) =>
      warnings.map((warning) => `on the worker ${worker}, ${warning}`),
    ),
  );
  return [...(notice ? [notice] : []), ...new Set(ofWorkers), ...(homes.length > 1 ? [moved] : [])];
}
