import { userInfo } from "node:os";
import * as z from "zod/mini";
import { Git } from "../workspace/git.js";
import { taskKeys } from "./lookup.js";
import { checkInput } from "./operation.js";
import { steer } from "./steer.js";

const text = z.string().check(z.minLength(1), z.maxLength(262_144));

export const decisionInput = z.strictObject({
  ...taskKeys,
  /** Needed only if several approvals wait. */
  step: z.optional(text),
  /** Becomes the step's result. */
  note: z.optional(text),
});
export type DecisionInput = z.infer<typeof decisionInput>;

export const answerInput = z.strictObject({
  ...taskKeys,
  /** Its id, or its step. */
  question: text,
  answer: text,
});
export type AnswerInput = z.infer<typeof answerInput>;

export interface Decision {
  task: string;
  question: string;
  step: string | null;
  approved?: true;
  rejected?: true;
}

/** As git would name them in this repository. It is a statement, not a proof. */
async function personAt(repo: string, env: NodeJS.ProcessEnv): Promise<string> {
  const git = Git.in(repo, env);
  const [name, email] = await Promise.all(
    ["user.name", "user.email"].map((key) => git.text(["config", key], { allow: [1] })),
  );
  return [name, email && `<${email}>`].filter(Boolean).join(" ") || env.USER || userInfo().username;
}

async function decide(raw: DecisionInput, approved: boolean): Promise<Decision> {
  const { step, note, ...input } = checkInput(decisionInput, raw);
  return steer<Decision>(input, async (repo, env) => ({
    kind: "decision",
    step,
    note,
    approved,
    by: await personAt(repo, env),
  }));
}

export const approve = (input: DecisionInput): Promise<Decision> => decide(input, true);

/** Fails the approval step. Rejecting a task's start cancels it. */
export const reject = (input: DecisionInput): Promise<Decision> => decide(input, false);

/** `approved` is null for an agent's question. An approval stays open unless the answer is yes. */
export async function answer(
  raw: AnswerInput,
): Promise<{ task: string; question: string; answered: true; approved: boolean | null }> {
  const { question, answer, ...input } = checkInput(answerInput, raw);
  return steer(input, async (repo, env) => ({
    kind: "answer",
    question,
    answer,
    by: await personAt(repo, env),
  }));
}
