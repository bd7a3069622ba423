import { failedUndos, hasUndosLeft } from "../scheduler/rollback.js";
import type { Engine } from "./engine.js";
import type { Session } from "./session.js";

/** Undoes the steps of a cancelled task. Warns of each undo that failed. */
export async function rollBackCancelled(session: Session, connect: () => Promise<Engine>): Promise<string[]> {
  const { state, context } = session;
  const { graph } = session.schedule;
  if (hasUndosLeft(graph, state)) {
    if (!context.folder) await context.branch.open();
    await session.readCopies();
    const engine = await connect();
    try {
      session.note({ kind: "task.rolling_back" });
      await engine.open?.();
      await engine.run();
    } finally {
      await engine.close?.();
    }
  }
  return failedUndos(graph, state);
}
