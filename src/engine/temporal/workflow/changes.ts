import type { Json } from "../../../plan/plan.js";
import { answer, decide } from "../../coordination/people.js";
import { checkRevisable } from "../../coordination/revisable.js";
import { doTeamwork, staleToken } from "../../coordination/teamwork.js";
import type { Change } from "../protocol.js";
import type { Attempts } from "./attempts.js";
import type { WorkflowLedger } from "./ledger.js";

/** Throws a Refusal, which has changed nothing. */
export async function carryOut(ledger: WorkflowLedger, attempts: Attempts, change: Change): Promise<Json> {
  if ("holder" in change && !attempts.isHeldBy(change.holder!)) throw staleToken();
  switch (change.kind) {
    case "decision":
      return decide(ledger, change);
    case "answer":
      return answer(ledger, change);
    case "note":
      ledger.note(change.fact);
      return true;
    case "call": {
      const at = ledger.schedule.graph.position.get(change.holder.step)!;
      return doTeamwork(ledger, at, change.operation, change.input);
    }
    case "revision":
      return ledger.outputs.whenLoaded(
        () => [change.plan, ledger.ended],
        () => {
          if (change.plan.parent !== ledger.state.planHash) return false;
          if (change.fact.kind === "workflow.revised") checkRevisable(ledger.state);
          ledger.adopt(change.plan, change.fact);
          return true;
        },
      );
  }
}
