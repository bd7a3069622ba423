/** What steps and people have said to each other in a task. */

export interface Question {
  id: string;
  /** `start` holds back the whole task; the others hold back their step. */
  sort: "start" | "approval" | "question";
  text: string;
  step?: string;
  attempt?: number;
  answer?: string;
  /** Its task was cancelled before it was answered. */
  withdrawn?: boolean;
}

export interface Message {
  id: string;
  from: string;
  /** A step, or `task` for all of them. */
  to: string;
  body: string;
}

export interface Exchange {
  questions: Question[];
  messages: (Message & { acknowledgedBy: string[] })[];
  artifacts: { name: string; hash: string }[];
}

export type ExchangeFact =
  | ({ kind: "question.asked" } & Question)
  | { kind: "question.answered"; id: string; answer: string; by: string }
  | ({ kind: "message.sent" } & Message)
  | { kind: "message.acknowledged"; step: string; ids: string[] }
  | { kind: "artifact.stored"; step: string; name: string; hash: string };

export const USER = "user";
export const EVERYONE = "task";

export const openQuestions = ({ questions }: Exchange): Question[] =>
  questions.filter(({ answer, withdrawn }) => answer === undefined && !withdrawn);

/** What a step must have an answer to before its next attempt. */
export const questionBefore = (exchange: Exchange, step: string): Question | undefined =>
  exchange.questions.length === 0
    ? undefined
    : openQuestions(exchange).find((question) => question.sort === "start" || question.step === step);

export const nextQuestionId = ({ questions }: Exchange): string => `q${questions.length + 1}`;

/** Numbered by their place among all of the task's messages, from 1. */
export function unreadMessages({ messages }: Exchange, step: string): (Message & { seq: number })[] {
  return messages.flatMap(({ acknowledgedBy, ...message }, at) => {
    const isFor = message.to === step || (message.to === EVERYONE && message.from !== step);
    return isFor && !acknowledgedBy.includes(step) ? { ...message, seq: at + 1 } : [];
  });
}

export function applyExchange(exchange: Exchange, fact: ExchangeFact): void {
  switch (fact.kind) {
    case "question.asked": {
      const { id, sort, text, step, attempt } = fact;
      exchange.questions.push({ id, sort, text, step, attempt });
      break;
    }
    case "question.answered": {
      const question = exchange.questions.find(({ id }) => id === fact.id)!;
      question.answer = fact.answer;
      const body = `You asked: ${question.text}\nThe answer: ${fact.answer}`;
      if (question.sort === "question")
        exchange.messages.push({ id: question.id, from: USER, to: question.step!, body, acknowledgedBy: [] });
      break;
    }
    case "message.sent": {
      const { id, from, to, body } = fact;
      exchange.messages.push({ id, from, to, body, acknowledgedBy: [] });
      break;
    }
    case "message.acknowledged":
      for (const message of exchange.messages)
        if (fact.ids.includes(message.id)) message.acknowledgedBy.push(fact.step);
      break;
    case "artifact.stored":
      exchange.artifacts.push({ name: fact.name, hash: fact.hash });
  }
}
