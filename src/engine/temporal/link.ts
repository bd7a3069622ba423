import {
  ApplicationFailure,
  type Client,
  QueryRejectedError,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowExecutionDescription,
  type WorkflowHandle,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from "@temporalio/client";
import { Refusal } from "../../plan/refusal.js";
import type { Event, Fact } from "../../scheduler/events.js";
import type { TaskStatus } from "../../scheduler/state.js";
import type { Answer } from "../../store/inbox.js";
import {
  type Change,
  CLOSING,
  type Holder,
  NAMES,
  open,
  type Page,
  queues,
  type TaskWorkflow,
} from "./protocol.js";
import { causeOf, type Server, Unanswered } from "./server.js";

/** Long enough for the workflow to move away from a worker that has died. */
const ANSWER_MS = 15_000;
/** Among the statuses of an execution. */
const CONTINUED_AS_NEW = 6;

export class RunOver extends Refusal {
  constructor() {
    super("the task has stopped", "see `horde summary`", "failed");
  }
}

export class NoWorker extends Unanswered {
  constructor(address: string, run: string, cause?: string) {
    const isFailing = cause?.includes("failed state");
    super(
      isFailing ? "the workers cannot run the task's workflow" : "no worker answers for the task",
      isFailing
        ? `their logs say why; if that cannot be mended, run \`temporal workflow terminate --workflow-id ${run}\` and resume the task`
        : `start one in a clone: horde worker --temporal ${address}`,
      "failed",
    );
  }
}

/** One run of a task, from outside the workflow. */
export class Link {
  readonly #handle: WorkflowHandle;

  constructor(
    private readonly server: Server,
    private readonly client: Client,
    readonly run: string,
  ) {
    this.#handle = client.workflow.getHandle(run);
  }

  /** Does nothing if the run has been started before. */
  async start(...args: Parameters<TaskWorkflow>): Promise<void> {
    try {
      await this.client.workflow.start(NAMES.workflow, {
        workflowId: this.run,
        taskQueue: queues(args[0].project).control,
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        args,
      });
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return;
      throw error instanceof Refusal ? error : this.server.unanswered(error);
    }
  }

  /** Undefined if the server does not have it. */
  describe(): Promise<WorkflowExecutionDescription | undefined> {
    return this.#ofServer(() => this.#handle.describe()).catch((error) =>
      error instanceof RunOver ? undefined : Promise.reject(error),
    );
  }

  /** Of a run that has completed. */
  status(): Promise<TaskStatus> {
    return this.#ofServer(() => this.#handle.result());
  }

  /** Only with `isWhole` do they include those with which the task stops. */
  async eventsAfter(seq: number, isWhole = false): Promise<Event[]> {
    const pages: Event[][] = [];
    for (let [after, hasMore] = [seq, true]; hasMore; ) {
      const page = await this.#ofWorkflow(() =>
        this.#handle.query<Page, [number, boolean]>(NAMES.events, open(after), open(isWhole)),
      );
      pages.push(page.events);
      [after, hasMore] = [after + page.events.length, page.hasMore];
    }
    return pages.flat();
  }

  /** Temporal carries out an `id` once, however often it is sent. */
  change(change: Change, id: string): Promise<Answer> {
    return this.#ofWorkflow(() =>
      this.#handle.executeUpdate<Answer, [Change]>(NAMES.change, { args: [change], updateId: id }),
    );
  }

  claim(holder: Holder): Promise<void> {
    return this.#ofServer(() => this.#handle.signal(NAMES.claim, open(holder)));
  }

  /** The fact must hold nothing but hashes, names and numbers. */
  progress(holder: Holder, fact: Fact): Promise<void> {
    return this.#ofServer(() => this.#handle.signal(NAMES.progress, open(holder), open(fact)));
  }

  /** A signal, so that it is on record while no worker runs. */
  cancel(): Promise<void> {
    return this.#ofServer(() => this.#handle.signal(NAMES.cancel));
  }

  async terminate(): Promise<void> {
    await this.#ofServer(() => this.#handle.terminate("cancelled before any worker took it"));
  }

  #ofServer<T>(call: () => Promise<T>): Promise<T> {
    return this.server
      .promptly(call)
      .catch((error) => Promise.reject(known(error) ?? this.server.unanswered(error)));
  }

  async #ofWorkflow<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await this.server.promptly(call, ANSWER_MS);
    } catch (error) {
      const refusal = known(error);
      if (refusal) throw refusal;
      // This tells a server that is away from a worker that is.
      await this.describe();
      throw new NoWorker(this.server.access.address, this.run, causeOf(error));
    }
  }
}

function known(error: unknown): Refusal | undefined {
  const isOver =
    error instanceof WorkflowNotFoundError ||
    (error instanceof QueryRejectedError && error.status !== CONTINUED_AS_NEW) ||
    (error instanceof WorkflowUpdateFailedError &&
      error.cause instanceof ApplicationFailure &&
      error.cause.type === CLOSING);
  if (isOver) return new RunOver();
  for (let cause = error; cause instanceof Error; cause = cause.cause)
    if (cause instanceof Refusal) return cause;
  return undefined;
}

export const isOpen = (run: WorkflowExecutionDescription | undefined): boolean =>
  run?.status.name === "RUNNING" || run?.status.name === "CONTINUED_AS_NEW";
