import { seal } from "../audit/seal.js";
import { LocalEngine } from "../engine/local.js";
import { reopen } from "../engine/recover.js";
import { Session } from "../engine/session.js";
import type { Store } from "../store/store.js";
import type { StoredTask } from "../store/stored-task.js";
import { branchOf } from "../workspace/names.js";
import type { Repository } from "../workspace/repository.js";
import type { Diagnostic } from "./errors.js";
import { type TaskEvent, taskEvent } from "./events.js";
import type { AgentChoice } from "./preflight.js";
import { type Progress, progressOf } from "./progress.js";
import { type Summary, summaryOf } from "./summary.js";

/** What is known about a task before its first step starts. */
export interface Announcement {
  task: string;
  template: string;
  plan_hash: string;
  branch: string;
  agents: AgentChoice[];
  warnings: string[];
  diagnostics: Diagnostic[];
}

export interface RunHooks {
  /** Interrupts the task. It can be resumed. */
  signal?: AbortSignal;
  /** `progress` may be called at any time until the run returns. */
  onStart?(announcement: Announcement, progress: () => Progress): void;
  /** Called for each event once it is on disk. */
  onEvent?(event: TaskEvent): void;
}

export interface Owned {
  store: Store;
  task: StoredTask;
  repository: Repository;
  hostEnv: NodeJS.ProcessEnv;
}

export type Notices = Pick<Announcement, "agents" | "warnings" | "diagnostics">;

export function announce({ row }: StoredTask, notices: Notices): Announcement {
  return {
    task: row.id,
    template: row.template,
    plan_hash: row.plan_hash,
    branch: branchOf(row.id),
    ...notices,
  };
}

/** Runs a task that the caller owns, from wherever its journal ends. */
export async function drive(
  owned: Owned,
  start: "new" | "resumed",
  notices: Notices,
  hooks: RunHooks,
): Promise<Summary> {
  const { store, task } = owned;
  const session = new Session({
    ...owned,
    onEvent: hooks.onEvent && ((event) => hooks.onEvent!(taskEvent(task.row.id, event))),
  });
  await (start === "new" ? session.context.branch.create() : reopen(session));
  const { rerun } = task.submission;
  const engine = new LocalEngine(
    session,
    rerun && new (await import("../engine/reuse/reuse.js")).Reuse(session, store, rerun),
  );
  hooks.onStart?.(announce(task, notices), () =>
    progressOf(task, session.schedule, { ...engine.conditions, now: Date.now() }),
  );
  await engine.run(hooks.signal);
  await seal(store, task, owned.repository);
  return summaryOf(store, task);
}
