/** An agent step that works in the user's folder, is sent only its prompt, and has its reply for a result. */
import type { AgentReply } from "../../agents/agent.js";
import type { Checkpoint } from "../../plan/attempt.js";
import { failure, messageOf, quote, Refusal } from "../../plan/refusal.js";
import { storeEvents, unanswered } from "../agent.js";
import type { Attempt } from "../context.js";
import type { Draft } from "../report.js";
import { Dialogue } from "./dialogue.js";
import { outputPath, writeOutput } from "./files.js";
import { promptOf } from "./prompt.js";
import { readChecked, readStructured } from "./reply.js";

/** A reply that has been paid for: this attempt's, or that of one which was stopped through no fault of the reply. */
function answerOnRecord({ attempts, checkpoint }: Attempt): Checkpoint | undefined {
  const [current, earlier] = [attempts.at(-1)!, attempts.at(-2)];
  if (current.answer !== undefined) return current;
  if (
    earlier?.answer === undefined ||
    earlier.state === "succeeded" ||
    (earlier.state === "failed" && !earlier.fatal)
  )
    return undefined;
  const { answer, conversation, model, cli_version } = earlier;
  checkpoint({ answer, conversation, model, cli_version });
  return current;
}

/** Puts the agent's answer on record. Returns the reply if there was none. */
async function ask(attempt: Attempt, dialogue: Dialogue, cwd: string): Promise<AgentReply | undefined> {
  const { action, task, runner } = attempt;
  const { continues, must_continue, compact_above, schema, output } = action;
  if (must_continue && !continues) throw failure(must_continue, "give both steps the same condition");
  if (output) outputPath(output, cwd);
  const prompt = await promptOf(attempt, cwd);
  attempt.startClock();
  const before =
    continues && compact_above !== undefined ? await dialogue.compact(continues, compact_above) : continues;
  const reply = await dialogue.ask(prompt, before, { schema });
  const answer = reply.error === undefined ? task.blobs.put(runner.masker.text(reply.text)) : undefined;
  const { conversation, model, cliVersion: cli_version, turns, thread } = reply;
  attempt.checkpoint({ answer, conversation, model, cli_version, turns, session_id: thread?.id });
  return answer === undefined ? reply : undefined;
}

async function judge(attempt: Attempt, dialogue: Dialogue, cwd: string): Promise<Draft> {
  const { action, task, runner, id } = attempt;
  const { output, check, schema } = action;
  const { answer, conversation } = attempt.attempts.at(-1)!;
  const text = task.blobs.get(answer!);
  if (schema) {
    const { outputs, error } = await readStructured(text, schema);
    return runner.masker.json({ result: outputs, error });
  }
  const result = { result: text.trimEnd() };
  if (output && text.trim() === "")
    return { result, error: `the reply is empty, so ${quote(output)} was not written; see its log` };
  if (output) writeOutput(output, cwd, text, `${task.task}-${attempt.slot}-${id.attempt}`);
  if (!check) return { result };
  const followUp =
    check.prompt === undefined
      ? undefined
      : await dialogue.ask(check.prompt, conversation, { isFollowUp: true });
  if (followUp?.error !== undefined) return { ...unanswered(attempt, followUp), result };
  const tested = followUp ? runner.masker.text(followUp.text) : text;
  const { outputs, error } = readChecked(tested, check);
  return {
    result: { ...result, check: tested.trimEnd(), ...outputs },
    conversation: followUp?.conversation ?? conversation,
    error,
  };
}

export async function runPlainAgent(attempt: Attempt, cwd: string): Promise<Draft> {
  const dialogue = new Dialogue(attempt, cwd);
  try {
    const isAnswered = answerOnRecord(attempt) !== undefined;
    if (isAnswered) attempt.startClock();
    dialogue.overrun = attempt.overrun(!isAnswered);
    const unfinished = isAnswered || dialogue.overrun ? undefined : await ask(attempt, dialogue, cwd);
    if (dialogue.overrun) return { error: dialogue.overrun, fatal: true, ...(await storeEvents(attempt)) };
    const draft = unfinished ? unanswered(attempt, unfinished) : await judge(attempt, dialogue, cwd);
    return { ...draft, ...(await storeEvents(attempt)) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { error: attempt.runner.masker.text(messageOf(error)), fatal: true };
  }
}
