/** The entry of the bundle that Temporal runs in its sandbox. A change here must still replay fixtures/histories. */

import {
  ApplicationFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  setHandler,
} from "@temporalio/workflow";
import { messageOf, Refusal } from "../../../plan/refusal.js";
import type { Fact } from "../../../scheduler/events.js";
import type { Answer } from "../../../store/inbox.js";
import { refusing } from "../../coordination/teamwork.js";
import { type Change, CLOSING, type Holder, NAMES, open, type Page, type TaskWorkflow } from "../protocol.js";
import { carryOut } from "./changes.js";
import { chores } from "./chores.js";
import { WorkflowLedger } from "./ledger.js";
import { Loop } from "./loop.js";

/** Any other error would fail the workflow's task again and again, and hold up every step. */
const asRefusal = (error: unknown): Refusal =>
  error instanceof Refusal ? error : new Refusal(`the request failed: ${messageOf(error)}`, "report this");

export const hordeTask: TaskWorkflow = async (start, plan, ...journal) => {
  const ledger = new WorkflowLedger(plan, journal, start.rules);
  const loop = new Loop(ledger, start);
  const { attempts } = loop;

  // A query's answer is no part of the history.
  setHandler(defineQuery<Page, [number, boolean]>(NAMES.events), (after, isWhole) =>
    open(ledger.page(after, isWhole)),
  );
  setHandler(defineSignal(NAMES.cancel), () => loop.cancel());
  setHandler(defineSignal<[Holder]>(NAMES.claim), (holder) => attempts.claim(holder));
  setHandler(defineSignal<[Holder, Fact]>(NAMES.progress), (holder, fact) => {
    if (attempts.isHeldBy(holder)) ledger.note(fact);
  });
  const refuseIfClosing = ({ kind }: Change): void => {
    const isFromStep = kind === "call" || kind === "note";
    if (isFromStep ? attempts.count === 0 && !loop.goesOn : !loop.goesOn)
      throw ApplicationFailure.nonRetryable("the task is stopping", CLOSING);
  };
  setHandler(
    defineUpdate<Answer, [Change]>(NAMES.change),
    async (change) => {
      await condition(() => loop.isReady);
      refuseIfClosing(change);
      const answer = await carryOut(ledger, attempts, change).then(
        (value) => ({ value }),
        (error) => refusing(asRefusal(error)),
      );
      loop.stir();
      return answer;
    },
    { validator: refuseIfClosing },
  );

  if (!(await loop.run()))
    await continueAsNew<TaskWorkflow>(
      { ...start, seats: attempts.seats },
      ledger.schedule.graph.plan,
      ...ledger.journal,
    );
  await chores.close(open(start.brief));
  return open(ledger.state.status);
};
