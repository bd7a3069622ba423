import { randomBytes } from "node:crypto";
import type { ActionStep, Json } from "../../plan/plan.js";
import type { WorkerInput, WorkerOperation } from "../../plan/worker-operations.js";
import { unreadMessages } from "../../scheduler/exchange.js";
import { heldBy } from "../../scheduler/waiting.js";
import type { Colleagues } from "../../steps/context.js";
import type { Desk } from "../desk.js";
import type { Session } from "../session.js";
import { listWorkers } from "./claims.js";
import { getArtifact, putArtifact, readSkill, skillsOf } from "./library.js";
import type { requestQuestion } from "./messages.js";
import { proposeSteps } from "./revisions.js";
import { doTeamwork, isTeamwork, type TeamOperation } from "./teamwork.js";

const MESSAGES_AT_ONCE = 100;

/** One running attempt's way to the rest of its task. */
export abstract class Worker implements Colleagues {
  /** It starts with the task's id, so that `horde call` needs nothing else. */
  readonly token: string;
  progressAt = 0;
  /** The questions that this attempt has asked, and whose answers it has not seen. */
  readonly #awaited = new Set<string>();

  constructor(
    readonly desk: Desk,
    protected readonly at: number,
  ) {
    this.token = `${desk.context.task}.${randomBytes(24).toString("hex")}`;
  }

  get #step(): ActionStep {
    return this.desk.schedule.graph.steps[this.at] as ActionStep;
  }

  held(): string[] {
    return heldBy(this.desk.schedule.graph, this.desk.state, this.at) ?? [];
  }

  awaitedQuestion(): string | undefined {
    return [...this.#awaited][0];
  }

  news(): ReturnType<Colleagues["news"]> {
    const { id } = this.#step;
    const { state } = this.desk;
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
      skills: skillsOf(this.desk, this.#step),
      proposed,
    };
  }

  /** `input` has been checked against the operation's schema. */
  abstract call(operation: WorkerOperation, input: unknown): Json | Promise<Json>;

  async refresh(): Promise<void> {}

  /** The operations that need this machine's files, or change nothing. */
  protected atDesk(operation: Exclude<WorkerOperation, TeamOperation>, input: unknown): Json {
    const { desk, at } = this;
    const step = this.#step;
    const handlers: { [Name in typeof operation]: (input: WorkerInput<Name>) => Json } = {
      list_workers: () => listWorkers(desk),
      read_messages: ({ after = 0, limit = MESSAGES_AT_ONCE }) => {
        const messages = unreadMessages(desk.state, step.id)
          .filter(({ seq }) => seq > after)
          .slice(0, limit);
        for (const { id } of messages) this.#awaited.delete(id);
        return messages.map((message) => ({ ...message }));
      },
      put_artifact: (artifact) => putArtifact(desk, step.id, artifact),
      get_artifact: (wanted) => getArtifact(desk, wanted),
      list_skills: () => skillsOf(desk, step),
      read_skill: (wanted) => readSkill(desk, step, wanted),
      propose_steps: ({ steps }) => proposeSteps(desk, at, steps),
    };
    return handlers[operation](input as never);
  }

  /** Remembers what an operation's result means for the attempt, and returns it. */
  protected heed(operation: WorkerOperation, value: Json): Json {
    if (operation === "put_artifact" || operation === "propose_steps") this.progressAt = Date.now();
    if (operation === "request_question") {
      const { id, answer } = value as ReturnType<typeof requestQuestion>;
      this.#awaited[answer === null ? "add" : "delete"](id);
    }
    return value;
  }
}

/** For an attempt in the process that owns its task. */
export class LocalWorker extends Worker {
  constructor(
    private readonly session: Session,
    at: number,
  ) {
    super(session, at);
  }

  call(operation: WorkerOperation, input: unknown): Json {
    return this.heed(
      operation,
      isTeamwork(operation)
        ? doTeamwork(this.session, this.at, operation, input)
        : this.atDesk(operation, input),
    );
  }
}
