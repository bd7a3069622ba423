import { seal } from "../audit/seal.js";
import { closeWorkspace, openFolder } from "../engine/own-workspace.js";
import { reopen } from "../engine/recover.js";
import type { Session } from "../engine/session.js";
import type { Budget } from "../plan/budget.js";
import { Refusal } from "../plan/refusal.js";
import { openQuestions } from "../scheduler/exchange.js";
import type { StoredTask } from "../store/stored-task.js";
import { branchOf } from "../workspace/names.js";
import type { Diagnostic } from "./errors.js";
import { type TaskEvent, taskEvent } from "./events.js";
import { traceOf } from "./evidence.js";
import type { AgentChoice } from "./preflight.js";
import { type Progress, progressOf } from "./progress.js";
import { engineFor, type Owned, sessionFor, viewFor } from "./session.js";
import { type Summary, summaryOf } from "./summary.js";

/** What is known about a task before its first step starts. */
export interface Announcement {
  task: string;
  template: string;
  plan_hash: string;
  /** Null for a task that works in a folder. */
  branch: string | null;
  /** The server whose workers run it. They choose its agents. */
  temporal?: string;
  agents: AgentChoice[];
  warnings: string[];
  diagnostics: Diagnostic[];
}

export interface RunHooks {
  /** Interrupts the task, which can be resumed. One on Temporal goes on, and is only no longer followed. */
  signal?: AbortSignal;
  /** `progress` may be called at any time until the run returns. */
  onStart?(announcement: Announcement, progress: () => Progress): void;
  /** Called for each event once it is on disk. */
  onEvent?(event: TaskEvent): void;
  /** Called with what is holding up a task on Temporal. */
  onWarning?(message: string): void;
  /** Called with the prompts and the log of each attempt that has ended. */
  onTrace?(step: string, trace: string): void;
}

export type Notices = Pick<Announcement, "agents" | "warnings" | "diagnostics">;

export function announce({ row, submission }: StoredTask, notices: Notices): Announcement {
  return {
    task: row.id,
    template: row.template,
    plan_hash: row.plan_hash,
    branch: row.base ? branchOf(row.id) : null,
    temporal: submission.temporal?.address,
    ...notices,
  };
}

/** A question is told of at once only if other steps go on. Otherwise the task's own waiting tells of it. */
const QUESTION_NOTICE_MS = 1000;

/** `continued` goes on after a person's answer, and unlike `resumed` leaves failures as they are. So does `recovered`, for which nobody asked. */
export type Start = { kind: "new" | "continued" | "recovered" } | { kind: "resumed"; budget: Budget };

/** Brings the branch, the folder and the journal to where the task can run. Returns warnings. */
async function getReady(session: Session, start: Start): Promise<string[]> {
  const { store, task } = session.options;
  const { folder, branch } = session.context;
  const budget = start.kind === "resumed" && Object.keys(start.budget).length > 0 ? start.budget : undefined;
  const warnings: string[] = [];
  if (task.submission.temporal && task.state.status === "running") {
    if (budget) throw new Refusal("the task is still running on Temporal", "raise its budget once it waits");
    await branch.follow(task.state.head, []);
  } else if (start.kind !== "new") {
    // Found later, a missing output would count as the failure of the step that reads it.
    store.checkBlobsOf(task.row);
    const automatic = start.kind === "recovered" || undefined;
    warnings.push(...(await reopen(session, { retryFailures: start.kind === "resumed", automatic })));
  } else if (!folder) await branch.create();
  if (folder && task.state.status === "running") await openFolder(session);
  if (budget) session.note({ kind: "budget.raised", budget });
  return warnings;
}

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
  const warnings: string[] = [];
  const follow = await viewFor(owned, warnings);
  const session = sessionFor(owned, (event) => {
    follow?.(event);
    if (event.kind === "step.finished" && hooks.onTrace) {
      const attempt = task.state.steps[task.graph.position.get(event.step)!]!.attempts[event.attempt - 1]!;
      hooks.onTrace(event.step, traceOf(store, task.row.id, event.step, attempt));
    }
    hooks.onEvent?.(taskEvent(task.row.id, event));
    if (event.kind !== "question.asked") return;
    clearTimeout(notice);
    notice = setTimeout(() => openQuestions(task.state).length > 0 && tell(), QUESTION_NOTICE_MS);
  });
  // First, since the engine masks the values in them.
  const uncopied = task.submission.temporal ? [] : await session.readCopies();
  const engine = await engineFor(session, owned, hooks.onWarning);
  let hasBegun = false;
  try {
    warnings.push(...(await getReady(session, start)));
    hasBegun = true;
    await engine.open?.();
    hooks.onStart?.(announce(task, { ...notices, warnings: [...notices.warnings, ...uncopied] }), () => {
      const { conditions } = engine;
      return progressOf(task, session.schedule, { ...conditions, now: Date.now() });
    });
    await engine.run(hooks.signal);
    warnings.push(...(await closeWorkspace(session)));
    if (task.state.status !== "running") await seal(store, task, owned.repository);
  } finally {
    clearTimeout(notice);
    await engine.close?.();
    // Whoever interrupted the task knows about it.
    if (hasBegun && !hooks.signal?.aborted && task.state.status !== "running") tell();
    warnings.push(...(await Promise.all(notifications)).flat());
  }
  return summaryOf(store, task, warnings);
}
