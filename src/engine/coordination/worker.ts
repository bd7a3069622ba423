import { randomBytes } from "node:crypto";
import type { ActionStep, Json } from "../../plan/plan.js";
import type { WorkerInput, WorkerOperation } from "../../plan/worker-operations.js";
import { unreadMessages } from "../../scheduler/exchange.js";
import { heldBy } from "../../scheduler/waiting.js";
import type { Colleagues } from "../../steps/context.js";
import type { Session } from "../session.js";
import { claimPaths, listWorkers, transferClaim } from "./claims.js";
import { getArtifact, putArtifact, readSkill, skillsOf } from "./library.js";
import { acknowledgeMessages, requestQuestion, sendMessage } from "./messages.js";
import { proposeSteps } from "./revisions.js";

const MESSAGES_AT_ONCE = 100;

/** One running attempt's way to the rest of its task. */
export class Worker implements Colleagues {
  /** It starts with the task's id, so that `horde call` needs nothing else. */
  readonly token: string;
  progressAt = 0;
  /** The questions that this attempt has asked, and whose answers it has not seen. */
  readonly #awaited = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly at: number,
  ) {
    this.token = `${session.context.task}.${randomBytes(24).toString("hex")}`;
  }

  get #step(): ActionStep {
    return this.session.schedule.graph.steps[this.at] as ActionStep;
  }

  held(): string[] {
    return heldBy(this.session.schedule.graph, this.session.state, this.at) ?? [];
  }

  awaitedQuestion(): string | undefined {
    return [...this.#awaited][0];
  }

  news(): ReturnType<Colleagues["news"]> {
    const { id } = this.#step;
    const { state } = this.session;
    // An answer holds for every later attempt, whether or not an earlier one acknowledged it.
    const answers = state.messages.filter(
      (message) => message.to === id && state.questions.some((question) => question.id === message.id),
    );
    const others = unreadMessages(state, id).filter(
      (message) => !answers.some((answer) => answer.id === message.id),
    );
    const proposed = state.steps[this.at]!.proposals?.flatMap(({ added }) => added) ?? [];
    return {
      messages: [...answers.map((answer) => ({ ...answer, isAnswer: true as const })), ...others],
      skills: skillsOf(this.session, this.#step),
      proposed,
    };
  }

  /** `input` has been checked against the operation's schema. */
  call(operation: WorkerOperation, input: unknown): Json {
    const { session, at } = this;
    const step = this.#step;
    const handlers: { [Name in WorkerOperation]: (input: WorkerInput<Name>) => Json } = {
      claim_paths: ({ paths }) => claimPaths(session, at, paths),
      transfer_claim: ({ to, path }) => transferClaim(session, at, to, path),
      list_workers: () => listWorkers(session),
      send_message: (message) => sendMessage(session, step.id, message),
      read_messages: ({ after = 0, limit = MESSAGES_AT_ONCE }) => {
        const messages = unreadMessages(session.state, step.id)
          .filter(({ seq }) => seq > after)
          .slice(0, limit);
        for (const { id } of messages) this.#awaited.delete(id);
        return messages.map((message) => ({ ...message }));
      },
      acknowledge_messages: ({ ids }) => acknowledgeMessages(session, step.id, ids),
      request_question: ({ question }) => {
        const asked = requestQuestion(session, step.id, session.state.steps[at]!.attempts.length, question);
        this.#awaited[asked.answer === null ? "add" : "delete"](asked.id);
        return asked;
      },
      put_artifact: (artifact) => putArtifact(session, step.id, artifact),
      get_artifact: (wanted) => getArtifact(session, wanted),
      list_skills: () => skillsOf(session, step),
      read_skill: (wanted) => readSkill(session, step, wanted),
      propose_steps: ({ steps }) => proposeSteps(session, at, steps),
    };
    const value = handlers[operation](input as never);
    if (operation === "put_artifact" || operation === "propose_steps") this.progressAt = Date.now();
    return value;
  }
}
