import { seal } from "../audit/seal.js";
import { LocalEngine } from "../engine/local.js";
import { reopen } from "../engine/recover.js";
import type { Budget } from "../plan/budget.js";
import { openQuestions } from "../scheduler/exchange.js";
import type { StoredTask } from "../store/stored-task.js";
import { branchOf } from "../workspace/names.js";
import type { Diagnostic } from "./errors.js";
import { type TaskEvent, taskEvent } from "./events.js";
import type { AgentChoice } from "./preflight.js";
import { type Progress, progressOf } from "./progress.js";
import { type Owned, sessionFor } from "./session.js";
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

/** A question is told of at once only if other steps go on. Otherwise the task's own waiting tells of it. */
const QUESTION_NOTICE_MS = 1000;

/** `continued` goes on after a person's answer, and unlike `resumed` leaves failures as they are. */
export type Start = { kind: "new" | "continued" } | { kind: "resumed"; budget: Budget };

/** Runs a task that the caller owns, from wherever its journal ends. */
export async function drive(owned: Owned, start: Start, notices: Notices, hooks: RunHooks): Promise<Summary> {
  const { store, task } = owned;
  const notifications: Promise<string[]>[] = [];
  const tell = (): void => {
    const { settings } = session.context;
    const summary = settings.notify && summaryOf(store, task);
    if (summary)
      notifications.push(
        import("./notify.js").then(({ notify }) => notify(settings, owned.hostEnv, summary)),
      );
  };
  let notice: NodeJS.Timeout | undefined;
  const session = sessionFor(owned, (event) => {
    hooks.onEvent?.(taskEvent(task.row.id, event));
    if (event.kind !== "question.asked") return;
    clearTimeout(notice);
    notice = setTimeout(() => openQuestions(task.state).length > 0 && tell(), QUESTION_NOTICE_MS);
  });
  const warnings: string[] = [];
  if (start.kind === "new") await session.context.branch.create();
  else warnings.push(...(await reopen(session, { retryFailures: start.kind === "resumed" })));
  if (start.kind === "resumed" && Object.keys(start.budget).length > 0)
    session.note({ kind: "budget.raised", budget: start.budget });
  const { rerun } = task.submission;
  const engine = new LocalEngine(
    session,
    rerun && new (await import("../engine/reuse/reuse.js")).Reuse(session, store, rerun),
  );
  hooks.onStart?.(announce(task, notices), () =>
    progressOf(task, session.schedule, { ...engine.conditions, now: Date.now() }),
  );
  try {
    await engine.run(hooks.signal);
    await seal(store, task, owned.repository);
  } finally {
    clearTimeout(notice);
    // Whoever interrupted the task knows about it.
    if (!hooks.signal?.aborted && task.state.status !== "running") tell();
    warnings.push(...(await Promise.all(notifications)).flat());
  }
  const summary = summaryOf(store, task);
  return { ...summary, warnings: [...summary.warnings, ...warnings] };
}
