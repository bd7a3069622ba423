import type { Json } from "../../plan/plan.js";
import type { Answer } from "../../store/inbox.js";
import { valueIn } from "../coordination/teamwork.js";
import type { Desk } from "../desk.js";
import { blobsIn, type Post } from "./post.js";
import type { Change } from "./protocol.js";

type Drafted = Extract<Change, { kind: "note" | "revision" }>;

/**
 * A desk on a copy of the task, for requests that need files or the compiler, which the workflow has not.
 * What they would journal is handed to the workflow.
 */
export class Rehearsal implements Desk {
  #drafted: Drafted | undefined;

  constructor(
    private readonly copy: Pick<Desk, "schedule" | "state" | "context" | "reviser"> & { reschedule(): void },
    private readonly post: Post,
    private readonly catchUp: () => Promise<unknown>,
  ) {}

  get schedule(): Desk["schedule"] {
    return this.copy.schedule;
  }

  get state(): Desk["state"] {
    return this.copy.state;
  }

  get context(): Desk["context"] {
    return this.copy.context;
  }

  get reviser(): Desk["reviser"] {
    return this.copy.reviser;
  }

  readonly note: Desk["note"] = (fact) => {
    this.#drafted = { kind: "note", fact };
  };

  readonly adopt: Desk["adopt"] = (plan, fact) => {
    this.#drafted = { kind: "revision", plan, fact };
  };

  /** Steps are compiled again if another revision has come first. */
  async perform(work: () => Json, send: (change: Drafted) => Promise<Answer>): Promise<Json> {
    for (;;) {
      await this.catchUp();
      this.copy.reschedule();
      this.#drafted = undefined;
      const value = work();
      const change = this.#drafted as Drafted | undefined;
      if (!change) return value;
      await this.post.send(blobsIn([change.fact]));
      if (valueIn(await send(change))) return value;
    }
  }
}
