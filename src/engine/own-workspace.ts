/** The start and the end of the folder that a task without a branch works in. */

import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import type { PlanGraph } from "../plan/graph.js";
import { failure, messageOf, Refusal } from "../plan/refusal.js";
import { hasUndosLeft } from "../scheduler/rollback.js";
import { isTerminal, type TaskState } from "../scheduler/state.js";
import { maskerFor } from "../steps/secrets.js";
import { commitMessage } from "../workspace/message.js";
import { OwnWorktree } from "../workspace/own-worktree.js";
import { Repository } from "../workspace/repository.js";
import type { Session } from "./session.js";

/** What a `dir` held when it was removed. */
const REMOVED = "removed.txt";

async function worktreeOf(
  { context }: Session,
  repo: string,
  branch: string,
  base: string,
): Promise<OwnWorktree> {
  return new OwnWorktree(await Repository.open(repo, context.hostEnv), context.folder!, branch, base);
}

/** Makes the folder, or finds it again. */
export async function openFolder(session: Session): Promise<void> {
  const { context, state, submission } = session;
  const { workspace } = session.schedule.graph.plan;
  const path = context.folder!;
  const wasThere = state.workspace !== undefined && !state.workspace.removed;
  if (wasThere && !existsSync(path))
    throw failure(
      `the task's workspace ${path} is gone, with the work in it`,
      "restore it, or start again with `horde rerun`",
    );
  if (state.workspace?.saved?.[REMOVED])
    throw failure(
      "the task's workspace was removed when it ended, with the files that its steps had made",
      "start again with `horde rerun`; cleanup: on_success keeps the files for a resume",
    );
  const { repo = path, base = null } = submission.workspace ?? {};
  const branch = base && workspace!.branch + context.task;
  if (branch && !wasThere) {
    const worktree = await worktreeOf(session, repo, branch, base);
    await session.exclusively(() => worktree.create());
  }
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw failure(
      `the working directory cannot be made: ${messageOf(error)}`,
      "correct its path, or its permissions",
    );
  }
  if (workspace) session.note({ kind: "workspace.prepared", path, sort: workspace.kind, repo, branch, base });
}

/** A cancelled task may still have steps to undo in it. */
export function owesCleanup(graph: PlanGraph, state: TaskState): boolean {
  const { workspace, status } = state;
  const isOver = isTerminal(status) && (status !== "cancelled" || !hasUndosLeft(graph, state));
  return workspace !== undefined && workspace.saved === undefined && isOver;
}

/** Once the task has ended: saves what changed in its workspace, and removes that if the plan says so. Returns warnings. */
export async function closeWorkspace(session: Session): Promise<string[]> {
  const { context, state } = session;
  if (!owesCleanup(session.schedule.graph, state)) return [];
  const { cleanup } = session.schedule.graph.plan.workspace!;
  const { path, repo, branch, base } = state.workspace!;
  const removes = cleanup === "always" || (cleanup === "on_success" && state.status === "succeeded");
  const saved: Record<string, string> = {};
  const warnings: string[] = [];
  try {
    const worktree = branch ? await worktreeOf(session, repo, branch, base!) : undefined;
    if (worktree?.exists) {
      const { tree, reports, hasNestedRepository } = await worktree.changes();
      const masker = maskerFor(context.settings, context.hostEnv);
      for (const [name, text] of Object.entries(reports)) saved[name] = context.blobs.put(masker.text(text));
      if (removes && hasNestedRepository)
        throw failure("it holds a git repository of its own", "take what you need, then remove it");
      if (removes) await session.exclusively(() => worktree.remove(tree, commitMessage(context, [])));
    } else if (removes && !worktree && existsSync(path)) {
      const names = readdirSync(path);
      if (names.length > 0) saved[REMOVED] = context.blobs.put(`${names.join("\n")}\n`);
      rmSync(path, { recursive: true, force: true });
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warnings.push(`the workspace ${path} is kept: ${messageOf(error)}`);
  }
  session.note({ kind: "workspace.saved", saved, removed: !existsSync(path) });
  return warnings;
}
