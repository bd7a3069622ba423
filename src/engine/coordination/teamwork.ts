/** The worker operations that depend on what other steps are doing, so that only the task's ledger can answer them. */
import type { Json } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import type { WorkerInput } from "../../plan/worker-operations.js";
import type { Answer } from "../../store/inbox.js";
import type { Ledger } from "../ledger.js";
import { claimPaths, transferClaim } from "./claims.js";
import { acknowledgeMessages, requestQuestion, sendMessage } from "./messages.js";

export type TeamOperation =
  "claim_paths" | "transfer_claim" | "send_message" | "acknowledge_messages" | "request_question";

const idAt = ({ schedule }: Ledger, at: number): string => schedule.graph.steps[at]!.id;

const TEAMWORK: { [Name in TeamOperation]: (ledger: Ledger, at: number, input: WorkerInput<Name>) => Json } =
  {
    claim_paths: (ledger, at, { paths }) => claimPaths(ledger, at, paths),
    transfer_claim: (ledger, at, { to, path }) => transferClaim(ledger, at, to, path),
    send_message: (ledger, at, message) => sendMessage(ledger, idAt(ledger, at), message),
    acknowledge_messages: (ledger, at, { ids }) => acknowledgeMessages(ledger, idAt(ledger, at), ids),
    request_question: (ledger, at, { question }) =>
      requestQuestion(ledger, idAt(ledger, at), ledger.state.steps[at]!.attempts.length, question),
  };

export const isTeamwork = (operation: string): operation is TeamOperation =>
  Object.hasOwn(TEAMWORK, operation);

/** `input` has been checked against the operation's schema. */
export function doTeamwork(ledger: Ledger, at: number, operation: TeamOperation, input: unknown): Json {
  return TEAMWORK[operation](ledger, at, input as never);
}

export const staleToken = (): Refusal =>
  new Refusal(
    "this worker token belongs to no running attempt",
    "make worker calls from inside the step, while it runs",
  );

/** A refusal as the answer that carries it. Any other error is thrown on. */
export function refusing(error: unknown): Answer {
  if (!(error instanceof Refusal)) throw error;
  return { refusal: { message: error.message, hint: error.hint } };
}

export function valueIn(answer: Answer): Json {
  if ("value" in answer) return answer.value;
  throw new Refusal(answer.refusal.message, answer.refusal.hint);
}
