import { suggest } from "../../plan/nearest.js";
import { isAction, type Json } from "../../plan/plan.js";
import { quote, Refusal } from "../../plan/refusal.js";
import type { WorkerInput } from "../../plan/worker-operations.js";
import { EVERYONE, nextQuestionId, unreadMessages } from "../../scheduler/exchange.js";
import { hasEnded } from "../../scheduler/state.js";
import type { Ledger } from "../ledger.js";

const LARGEST_BODY = 256 * 1024;

function checkSize(text: string): void {
  if (new TextEncoder().encode(text).length > LARGEST_BODY)
    throw new Refusal("the text is larger than 256 KiB", "store it with put_artifact, and send its name");
}

export function sendMessage(
  ledger: Ledger,
  from: string,
  { destination: to, body, refs, id: given }: WorkerInput<"send_message">,
): Json {
  const { state, schedule } = ledger;
  const text = refs === undefined ? body : `${body}\nrefs: ${JSON.stringify(refs)}`;
  checkSize(text);
  const same = state.messages.find((message) => message.id === given);
  if (same && (same.from !== from || same.to !== to || same.body !== text))
    throw new Refusal(`another message has the id ${quote(same.id)}`, "choose another, or leave it out");
  if (same) return { id: same.id, duplicate: true };
  if (given !== undefined && /^(m#|q)\d+$/.test(given))
    throw new Refusal(`ids such as ${quote(given)} are horde's own`, "choose another, or leave it out");
  const at = schedule.graph.position.get(to);
  if (to !== EVERYONE && (at === undefined || !isAction(schedule.graph.steps[at]!))) {
    throw new Refusal(
      `no step is named ${quote(to)}`,
      suggest(to, schedule.graph.position.keys(), `see list_workers, or send it to "${EVERYONE}"`),
    );
  }
  if (to !== EVERYONE && hasEnded(state.steps[at!]!))
    throw new Refusal(`step ${quote(to)} has ended`, "say it in your result instead");
  const id = given ?? `m#${state.messages.length + 1}`;
  ledger.note({ kind: "message.sent", id, from, to, body: text });
  return { id };
}

export function acknowledgeMessages(ledger: Ledger, step: string, ids: string[]): Json {
  const unknown = ids.find((id) => !ledger.state.messages.some((message) => message.id === id));
  if (unknown !== undefined)
    throw new Refusal(`no message has the id ${quote(unknown)}`, "use the ids that read_messages gives");
  const unread = unreadMessages(ledger.state, step)
    .map(({ id }) => id)
    .filter((id) => ids.includes(id));
  if (unread.length > 0) ledger.note({ kind: "message.acknowledged", step, ids: unread });
  return { acknowledged: unread };
}

/** Asking the same again gives the same question, with its answer if there is one by now. */
export function requestQuestion(
  ledger: Ledger,
  step: string,
  attempt: number,
  text: string,
): { id: string; answer: string | null } {
  checkSize(text);
  const asked = ledger.state.questions.find(
    (question) => question.step === step && question.text === text && !question.withdrawn,
  );
  if (asked) return { id: asked.id, answer: asked.answer ?? null };
  const id = nextQuestionId(ledger.state);
  ledger.note({ kind: "question.asked", id, sort: "question", text, step, attempt });
  return { id, answer: null };
}
