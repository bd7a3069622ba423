import { failedUndos, hasUndosLeft } from "../scheduler/rollback.js";
import { LocalEngine } from "./local.js";
import type { Session } from "./session.js";

/** Undoes the steps of a cancelled task. Warns of each undo that failed. */
export async function rollBackCancelled(session: Session): Promise<string[]> {
  const { state, context } = session;
  const { graph } = session.schedule;
  if (hasUndosLeft(graph, state)) {
    if (!context.folder) await context.branch.open();
    await session.readCopies();
    session.note({ kind: "task.rolling_back" });
    await new LocalEngine(session).run();
  }
  return failedUndos(graph, state);
}
