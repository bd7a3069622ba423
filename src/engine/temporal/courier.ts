import { failure, type Refusal } from "../../plan/refusal.js";
import type { Answer, Request } from "../../store/inbox.js";
import { addSteps } from "../coordination/revisions.js";
import { refusing, staleToken } from "../coordination/teamwork.js";
import type { Session } from "../session.js";
import { type Link, RunOver } from "./link.js";
import type { Post } from "./post.js";
import { Rehearsal } from "./rehearsal.js";
import { Unanswered } from "./server.js";

interface Follower {
  catchUp(): Promise<void>;
  isUntouched(): boolean;
  trouble(): Refusal | undefined;
}

/** Takes the requests in the client's inbox to the workflow, and brings back the answers. */
export class Courier {
  readonly #cancels = new Set<number>();
  #delivering: Promise<void> | undefined;
  #fault: { error: unknown } | undefined;

  constructor(
    private readonly session: Session,
    private readonly link: Link,
    private readonly post: Post,
    private readonly follower: Follower,
  ) {}

  deliver(): void {
    this.#delivering ??= this.#deliverAll()
      .catch((error) => {
        this.#fault = { error };
      })
      .finally(() => {
        this.#delivering = undefined;
      });
  }

  throwIfBroken(): void {
    if (this.#fault) throw this.#fault.error;
  }

  /** A request that was carried out must get its answer, or its sender would make it again. */
  async finish(): Promise<void> {
    await this.#delivering;
  }

  async #deliverAll(): Promise<void> {
    const { inbox } = this.session;
    for (const { id, request } of inbox.open()) {
      // One that comes too late stays open, and its sender answers it as the task's next owner.
      const answer = await this.#answerTo(id, request).catch((error) =>
        error instanceof RunOver ? undefined : refusing(error),
      );
      if (!answer) continue;
      if ("value" in answer) await this.follower.catchUp().catch(refusing);
      inbox.answer(id, () => answer);
    }
  }

  async #answerTo(id: number, request: Request): Promise<Answer | undefined> {
    const { session, link, follower } = this;
    if (session.state.status !== "running") return undefined;
    if (request.kind === "cancel") return this.#cancel(id);
    if (request.kind === "worker") throw staleToken();
    if (follower.trouble()) throw follower.trouble();
    const send = (change: Parameters<Link["change"]>[0], key = ""): Promise<Answer> =>
      link.change(change, `request-${id}${key}`).catch((error) => {
        if (!(error instanceof Unanswered)) throw error;
        throw failure(
          error.message,
          `${error.hint}; the request may yet be carried out, so see \`horde summary\` first`,
        );
      });
    if (request.kind !== "add_steps") return send(request);
    const desk = new Rehearsal(session, this.post, async () => {
      await follower.catchUp();
      if (session.state.status !== "running") throw new RunOver();
    });
    const value = await desk.perform(
      () => addSteps(desk, request.steps),
      (change) => send(change, `-${session.state.revisions}`),
    );
    return { value };
  }

  /** The end of the run is its answer. */
  async #cancel(id: number): Promise<undefined> {
    const { link, follower } = this;
    if (!this.#cancels.has(id)) {
      await link.cancel();
      this.#cancels.add(id);
    }
    const trouble = follower.trouble();
    if (!trouble) return undefined;
    if (follower.isUntouched()) return void (await link.terminate());
    throw failure(`the cancel is on record, but ${trouble.message}`, trouble.hint);
  }
}
