import { answer, approve, type DecisionInput, reject } from "../../operations/decide.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { plain } from "../terminal.js";
import { shortId } from "../views/states.js";

async function report(invocation: Invocation, result: { task: string }, what: string): Promise<number> {
  await invocation.print(result, (colors) => [
    `${plain(what)} See how it goes on: ${colors.cyan(invocation.horde("watch", shortId(result.task)))}`,
  ]);
  return EXIT.fine;
}

const decisionOf = (invocation: Invocation): DecisionInput => ({
  ...invocation.task,
  step: invocation.args[1],
  note: invocation.text("note"),
});

export const approveCommand: Handler = async (invocation) => {
  const result = await approve(decisionOf(invocation));
  return report(invocation, result, `Approved ${result.step ?? "the start"}.`);
};

export const rejectCommand: Handler = async (invocation) => {
  const result = await reject(decisionOf(invocation));
  return report(invocation, result, `Rejected ${result.step ?? "the start, which cancels the task"}.`);
};

export const answerCommand: Handler = async (invocation) => {
  const result = await answer({
    ...invocation.task,
    question: invocation.args[1]!,
    answer: invocation.args[2]!,
  });
  return report(
    invocation,
    result,
    result.approved === false
      ? `${result.question} stays open: only "yes" approves it.`
      : `Answered ${result.question}.`,
  );
};
