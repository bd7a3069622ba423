import { quote } from "../plan/refusal.js";
import { undoneBy } from "../plan/undo.js";
import { hasUndosLeft } from "../scheduler/rollback.js";
import { LocalEngine } from "./local.js";
import type { Session } from "./session.js";

/** Undoes the steps of a cancelled task. Warns of each undo that failed. */
export async function rollBackCancelled(session: Session): Promise<string[]> {
  const { state, context } = session;
  const { graph } = session.schedule;
  if (hasUndosLeft(graph, state)) {
    await context.branch.open();
    session.note({ kind: "task.rolling_back" });
    await new LocalEngine(session).run();
  }
  return graph.steps.flatMap(({ id }, at) => {
    const { status, attempts } = state.steps[at]!;
    const step = undoneBy(id);
    return step !== undefined && status === "failed"
      ? `${quote(step)} could not be undone: ${attempts.at(-1)!.error}; undo it yourself`
      : [];
  });
}
