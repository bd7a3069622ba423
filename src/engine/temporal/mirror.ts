import type { Event } from "../../scheduler/events.js";
import type { Session } from "../session.js";
import { blobsIn, cargoOf, type Post } from "./post.js";

/** Puts the workflow's events into the client's journal, after all that they name: blobs, logs and commits. */
export async function mirror(session: Session, post: Post, events: Event[]): Promise<void> {
  if (events.length === 0) return;
  const head = events.findLast((event) => event.kind === "integration.succeeded")?.commit;
  const kept = events.flatMap((event) => {
    if (event.kind !== "step.finished" && event.kind !== "step.checkpoint") return [];
    const [commit] = cargoOf(event).commits;
    return commit === undefined || commit === event.base
      ? []
      : { step: event.step, attempt: event.attempt, commit };
  });
  await Promise.all([
    post.obtain({ ...blobsIn(events), commits: [head, ...kept.map(({ commit }) => commit)] }),
    events.some(({ kind }) => kind === "step.finished") && post.obtainLogs(),
  ]);
  if (head || kept.length > 0) await session.context.branch.follow(head ?? session.state.head, kept);
  session.mirror(events);
}
