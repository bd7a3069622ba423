import { slotsOf } from "../../settings/executor.js";
import { portableSettings } from "../../settings/portable.js";
import type { Session } from "../session.js";
import type { Link } from "./link.js";
import { blobsIn, type Post, skillBlobsOf, unmergedCommitsOf } from "./post.js";
import type { Brief, Start } from "./protocol.js";

/** Puts all that the task's journal names into origin, so that a run needs nothing of the client or of an earlier run. */
export async function packRun(session: Session, post: Post): Promise<Parameters<Link["start"]>> {
  const { state, submission, context, schedule } = session;
  const { row, seq } = session.options.task;
  const { settings, blobs } = context;
  const journal = session.journal.read().map(({ seq: _, ...event }) => event);
  const brief: Brief = {
    row: { ...row, repo: "", submission: "", plan_hash: state.planHash },
    submission,
    settings: portableSettings(settings),
    seq,
  };
  const { fallbacks, protect, autonomy } = settings;
  const start: Start = {
    project: submission.temporal!.project,
    brief: blobs.put(JSON.stringify(brief)),
    rules: { fallbacks, protect, autonomy },
    slots: slotsOf(settings),
  };
  const attempts = state.steps.flatMap((step) => step.attempts);
  const { work, evidence } = blobsIn(journal);
  const streams = new Set(attempts.map((attempt) => attempt.events_artifact));
  await post.send({
    work: [start.brief, state.planHash, row.plan_hash, ...skillBlobsOf(settings), ...work],
    evidence: evidence.filter((hash) => !streams.has(hash)),
    commits: [state.head, ...unmergedCommitsOf(attempts)],
  });
  return [start, schedule.graph.plan, journal];
}
