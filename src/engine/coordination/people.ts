import { asText, evaluate } from "../../plan/expr.js";
import type { Json } from "../../plan/plan.js";
import { messageOf, quote, Refusal, someOf } from "../../plan/refusal.js";
import type { Fact } from "../../scheduler/events.js";
import { nextQuestionId, openQuestions, type Question } from "../../scheduler/exchange.js";
import type { Assignment } from "../../steps/context.js";
import type { Request } from "../../store/inbox.js";
import { type Ledger, START_NOTHING } from "../ledger.js";

/** With `autonomy = false`, a new task's first act is to ask whether it may start. */
export function askToStart(ledger: Ledger): void {
  const { state, rules } = ledger;
  if (
    rules.autonomy !== false ||
    state.isRollingBack ||
    state.questions.some(({ sort, withdrawn }) => sort === "start" && !withdrawn)
  )
    return;
  ledger.note({
    kind: "question.asked",
    id: nextQuestionId(state),
    sort: "start",
    text: `Start the plan ${state.planHash}?`,
  });
}

/** An approval's attempt is its question. It takes no slot while it waits. */
export function askForApproval(
  ledger: Ledger,
  { step, attempts, read }: Pick<Assignment, "step" | "attempts" | "read">,
): Fact {
  const id = { step: step.id, attempt: attempts.length };
  try {
    const text = asText(evaluate(step.do.with.instructions ?? `Approve ${step.id}?`, read));
    return { kind: "question.asked", ...id, id: nextQuestionId(ledger.state), sort: "approval", text };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { kind: "step.finished", ...id, state: "failed", error: messageOf(error) };
  }
}

/** Without a name, the one approval that waits, whatever agents have asked beside it. */
function findOpen({ state }: Ledger, name: string | undefined): Question {
  const open = openQuestions(state);
  const named = open.filter(({ id, step, sort }) =>
    name === undefined ? sort !== "question" : id === name || step === name,
  );
  const matches = name === undefined && named.length === 0 ? open : named;
  if (matches.length === 1 || (matches.length > 1 && name !== undefined)) return matches[0]!;
  const names = someOf(open.map(({ id, step }) => (step === undefined ? id : `${id} (${step})`)));
  if (matches.length > 1) throw new Refusal(`several questions are open: ${names}`, "name one");
  throw new Refusal(
    `nothing ${name === undefined ? "" : `named ${quote(name)} `}waits for a person`,
    open.length > 0 ? `these do: ${names}` : "see `horde summary`",
  );
}

function settle(
  ledger: Ledger,
  question: Question,
  approved: boolean,
  note: string | undefined,
  by: string,
): Json {
  const verdict = approved ? "approved" : "rejected";
  // A start that is refused stays unanswered, so that a resume asks again.
  const isRefusedStart = question.sort === "start" && !approved;
  const facts: Fact[] = [
    isRefusedStart
      ? { kind: "task.cancelled" }
      : { kind: "question.answered", id: question.id, answer: note ?? verdict, by },
  ];
  if (question.sort === "approval") {
    const ending = approved
      ? { state: "succeeded" as const }
      : { state: "failed" as const, error: `rejected by ${by}${note ? `: ${note}` : ""}` };
    facts.push({
      kind: "step.finished",
      step: question.step!,
      attempt: question.attempt!,
      result: { result: note ?? verdict },
      approver: by,
      ...ending,
    });
  }
  ledger.decide(facts, START_NOTHING);
  return { question: question.id, step: question.step ?? null, [verdict]: true };
}

export function decide(
  ledger: Ledger,
  { step, approved, note, by }: Extract<Request, { kind: "decision" }>,
): Json {
  const question = findOpen(ledger, step);
  if (question.sort === "question")
    throw new Refusal(
      `${question.id} is a question, not an approval: ${quote(question.text)}`,
      `use \`horde answer TASK ${question.id} TEXT\``,
    );
  return settle(ledger, question, approved, note, by);
}

export function answer(
  ledger: Ledger,
  { question: name, answer: text, by }: Extract<Request, { kind: "answer" }>,
): Json {
  const question = findOpen(ledger, name);
  const isYes = /^y(es)?$/i.test(text.trim());
  if (question.sort === "question")
    ledger.note({ kind: "question.answered", id: question.id, answer: text, by });
  else if (isYes) settle(ledger, question, true, undefined, by);
  // Anything but a yes leaves an approval open. Only `reject` ends it the other way.
  return { question: question.id, answered: true, approved: question.sort === "question" ? null : isYes };
}
