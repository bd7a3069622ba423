import { slotsOf } from "../../settings/executor.js";
import { portableSettings } from "../../settings/portable.js";
import type { Session } from "../session.js";
import type { Link } from "./link.js";
import { blobsIn, cargoOf, type Post } from "./post.js";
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
  const skills = Object.values(settings.pinned_skills ?? {}).flatMap(({ files }) => Object.values(files));
  const unmerged = state.steps.flatMap(({ attempts }) =>
    attempts.filter(({ integrated_head }) => !integrated_head),
  );
  const { work, evidence } = blobsIn(journal);
  const streams = new Set(
    state.steps.flatMap(({ attempts }) => attempts.map((each) => each.events_artifact)),
  );
  await post.send({
    work: [start.brief, state.planHash, row.plan_hash, ...skills, ...work],
    evidence: evidence.filter((hash) => !streams.has(hash)),
    commits: [state.head, ...unmerged.flatMap((attempt) => cargoOf(attempt).commits)],
  });
  return [start, schedule.graph.plan, journal];
}
