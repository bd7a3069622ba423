import { randomUUID } from "node:crypto";
import { sha256Hex } from "../../../plan/hash.js";
import type { Json } from "../../../plan/plan.js";
import type { WorkerInput, WorkerOperation } from "../../../plan/worker-operations.js";
import type { Answer, Inbox, Request } from "../../../store/inbox.js";
import { findArtifact } from "../../coordination/library.js";
import { isTeamwork, refusing, staleToken, valueIn } from "../../coordination/teamwork.js";
import { Worker } from "../../coordination/worker.js";
import type { Change } from "../protocol.js";
import { Rehearsal } from "../rehearsal.js";
import type { Dispatch } from "./dispatch.js";
import type { Host } from "./host.js";

/** For an attempt on a worker, whose task's ledger is in the workflow. */
export class RemoteWorker extends Worker {
  declare readonly desk: Rehearsal;

  constructor(
    private readonly dispatch: Dispatch,
    at: number,
  ) {
    const { guest } = dispatch;
    super(new Rehearsal(guest, guest.post, () => dispatch.patiently(() => guest.catchUp())), at);
  }

  override refresh(): Promise<void> {
    return this.dispatch.patiently(() => this.dispatch.guest.catchUp());
  }

  async call(operation: WorkerOperation, given: unknown): Promise<Json> {
    const { guest, holder } = this.dispatch;
    const input = guest.mask(given as Json);
    if (isTeamwork(operation)) {
      const value = valueIn(await this.#send({ kind: "call", holder, operation, input }));
      await this.refresh();
      return this.heed(operation, value);
    }
    if (operation === "get_artifact") await this.#obtainArtifact(input as WorkerInput<"get_artifact">);
    return this.heed(
      operation,
      await this.desk.perform(
        () => this.atDesk(operation, input),
        (change) => this.#send({ ...change, holder }),
      ),
    );
  }

  async #obtainArtifact(wanted: WorkerInput<"get_artifact">): Promise<void> {
    const { guest } = this.dispatch;
    await this.refresh();
    await guest.post.obtain({ evidence: [findArtifact(guest.state, wanted).hash] });
  }

  #send(change: Change): Promise<Answer> {
    const id = randomUUID();
    return this.dispatch.patiently(() => this.dispatch.guest.link.change(change, id));
  }
}

/** Answers what steps ask through `horde call` and `horde mcp`, which post to the worker's own store. */
export class Calls {
  /** By the hash of their token. */
  readonly #workers = new Map<string, RemoteWorker>();
  readonly #taken = new Set<number>();
  readonly close: () => void;

  constructor(
    private readonly inbox: Inbox,
    private readonly host: Host,
  ) {
    this.close = inbox.listen(() => {
      for (const { id, request } of inbox.open()) if (!this.#taken.has(id)) void this.#answer(id, request);
    });
  }

  /** Returns the function that makes its token stale. */
  admit(worker: RemoteWorker): () => void {
    const key = sha256Hex(worker.token);
    this.#workers.set(key, worker);
    return () => this.#workers.delete(key);
  }

  async #answer(id: number, request: Request): Promise<void> {
    const carryOut = async (): Promise<Answer> => {
      const worker = request.kind === "worker" && this.#workers.get(request.token);
      if (!worker) throw staleToken();
      return { value: await worker.call(request.operation as WorkerOperation, request.input) };
    };
    this.#taken.add(id);
    try {
      const answer = await carryOut().catch(refusing);
      this.inbox.answer(id, () => answer);
      this.#taken.delete(id);
    } catch (error) {
      this.host.complain(error);
    }
  }
}
