import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { WorkflowExecutionDescription } from "@temporalio/client";
import { messageOf, Refusal } from "../../plan/refusal.js";
import type { Event } from "../../scheduler/events.js";
import type { Conditions } from "../../scheduler/waiting.js";
import { slotsOf } from "../../settings/executor.js";
import { Rounds } from "../../workspace/turns.js";
import type { Engine } from "../engine.js";
import type { Session } from "../session.js";
import { converterFor } from "./codec.js";
import { Courier } from "./courier.js";
import { packRun } from "./launch.js";
import { isOpen, Link, NoWorker, RunOver } from "./link.js";
import { mirror } from "./mirror.js";
import { Post } from "./post.js";
import { currentRun, LOG_READER, runFileIn } from "./runs.js";
import type { Server } from "./server.js";
import { isUntouched, Troubles, UNTOUCHED_EVENTS } from "./troubles.js";

const POLL_MS = 200;
/** A first look that takes longer goes on in the background. */
const FIRST_LOOK_MS = 5000;
/** Mirroring a busy task must not keep origin, or a machine that also has workers, busy too. */
const REST = { factor: 10, mostMs: 1000 };
const GIVE_UP_MS = 600_000;

/** The client's side: it starts the task's run, mirrors its journal and passes on requests. The run does not need it. */
export class TemporalEngine implements Engine {
  readonly #troubles: Troubles;
  readonly #looks = new Rounds((urgencies: boolean[]) => this.#look(urgencies.includes(true)));
  #post!: Post;
  #link!: Link;
  /** The length of the journal that the run started with. */
  #startedAt = 0;
  #latest: WorkflowExecutionDescription | undefined;
  /** How far the history had come when its events were last asked for. */
  #seen = "";
  #restsUntil = 0;
  #failingSince: number | undefined;
  /** The mirror has all that the run did. */
  #isWhole = false;

  constructor(
    private readonly session: Session,
    private readonly server: Server,
    warn: (message: string) => void,
  ) {
    this.#troubles = new Troubles(session, server, warn);
  }

  get conditions(): Omit<Conditions, "now"> {
    this.session.reschedule();
    return { slots: slotsOf(this.session.context.settings), sharedIsBehind: false };
  }

  get #goesOn(): boolean {
    return this.session.state.status === "running";
  }

  async open(): Promise<void> {
    const { session, server } = this;
    if (!this.#goesOn) return;
    const { store, task } = session.options;
    const run = currentRun(store, task.row);
    this.#post = new Post(store, session.context.repository, run, "owner");
    this.#link = new Link(server, server.clientWith(converterFor(() => this.#post)), run);
    const file = runFileIn(session.context.directory, run);
    if (existsSync(file)) {
      this.#startedAt = Number(readFileSync(file, "utf8"));
      await Promise.race([this.#lookPatiently(), sleep(FIRST_LOOK_MS, undefined, { ref: false })]);
      return;
    }
    this.#startedAt = task.seq;
    // An earlier owner may have started it, and not lived to hear so.
    if (!(await this.#link.describe())) {
      const args = await packRun(session, this.#post).catch((error) => {
        session.note({ kind: "task.interrupted", reason: messageOf(error) });
        throw error;
      });
      await this.#link.start(...args);
    }
    mkdirSync(session.context.directory, { recursive: true });
    writeFileSync(file, String(task.seq));
  }

  /** `signal` only ends the following. The task goes on. */
  async run(signal?: AbortSignal): Promise<void> {
    if (!this.#link) return;
    const courier = new Courier(this.session, this.#link, this.#post, {
      catchUp: () => this.#looks.join(true),
      isUntouched: () => isUntouched(this.#latest),
      trouble: () => this.#troubles.silence,
    });
    const stopListening = this.session.inbox.listen(() => courier.deliver());
    const left = new Promise((resolve) => signal?.addEventListener("abort", resolve));
    try {
      while (this.#goesOn && !signal?.aborted) {
        courier.throwIfBroken();
        await Promise.race([this.#lookPatiently().then(() => sleep(this.#goesOn ? POLL_MS : 0)), left]);
      }
    } finally {
      stopListening();
      await courier.finish();
      this.#troubles.clear();
    }
    if (this.#goesOn) return;
    // What cannot be removed costs only room.
    await Promise.allSettled([
      this.#isWhole && this.#post.parcels.removeAll(),
      this.#post.parcels.forget(),
      this.#post.parcels.forget(LOG_READER),
    ]);
  }

  close(): Promise<void> {
    return this.server.close();
  }

  async #lookPatiently(): Promise<void> {
    try {
      await this.#looks.join(false);
      if (this.#goesOn) await this.#troubles.lookFor(this.#latest!);
      this.#failingSince = undefined;
    } catch (error) {
      this.#failingSince = error instanceof NoWorker ? undefined : (this.#failingSince ?? Date.now());
      const isHopeless =
        this.session.stop.signal.aborted || Date.now() - (this.#failingSince ?? Infinity) > GIVE_UP_MS;
      if (!(error instanceof Refusal) || isHopeless) throw error;
      this.#troubles.report(error);
    }
  }

  async #look(isUrgent: boolean): Promise<void> {
    if (!this.#goesOn) return;
    const run = await this.#link.describe();
    this.#latest = run;
    if (!isOpen(run)) return this.#takeEnd(run);
    const mark = `${run!.runId} ${run!.historyLength}`;
    if (mark === this.#seen || isUntouched(run) || (!isUrgent && Date.now() < this.#restsUntil)) return;
    const began = Date.now();
    try {
      await mirror(this.session, this.#post, await this.#link.eventsAfter(this.session.options.task.seq));
      this.#seen = mark;
      this.#restsUntil = Date.now() + Math.min((Date.now() - began) * REST.factor, REST.mostMs);
    } catch (error) {
      if (!(error instanceof RunOver)) throw error;
    }
  }

  /** From origin, so that it takes no worker, and works after the server has dropped the history. */
  async #takeEnd(run: WorkflowExecutionDescription | undefined): Promise<void> {
    const { session } = this;
    const { seq } = session.options.task;
    const events =
      (await this.#post.obtainJournal())?.slice(seq - this.#startedAt) ?? (await this.#lastWords(run, seq));
    await mirror(session, this.#post, events ?? []);
    this.#isWhole = events !== undefined;
    if (!this.#goesOn) return;
    await this.#post.obtainLogs();
    const fate = run ? `is ${run.status.name.toLowerCase()} on` : "is unknown to";
    const rest = events
      ? ""
      : `; work that this machine has not heard of stays in origin, under refs/horde/parcels/${this.#link.run}`;
    const reason = `its workflow ${this.#link.run} ${fate} Temporal at ${this.server.access.address}${rest}`;
    session.note({ kind: "task.interrupted", reason });
  }

  /** The events of a run that was ended from outside, if a worker can still tell them. */
  async #lastWords(run: WorkflowExecutionDescription | undefined, seq: number): Promise<Event[] | undefined> {
    if (!run) return undefined;
    if (run.historyLength <= UNTOUCHED_EVENTS + 1 && run.raw.workflowExecutionInfo?.firstRunId === run.runId)
      return [];
    const link = new Link(
      this.server,
      this.server.clientWith(
        converterFor(() => this.#post),
        true,
      ),
      this.#link.run,
    );
    return link.eventsAfter(seq, true).catch(() => undefined);
  }
}
