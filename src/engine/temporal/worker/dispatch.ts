import { statSync } from "node:fs";
import type { AttemptId, AttemptReport, Checkpoint } from "../../../plan/attempt.js";
import { messageOf } from "../../../plan/refusal.js";
import type { Fact } from "../../../scheduler/events.js";
import type { Work } from "../../../workspace/branch.js";
import { OriginRejection } from "../../../workspace/exchange.js";
import { attemptRef } from "../../../workspace/names.js";
import { LARGEST_FILE_MIB } from "../../../workspace/parcels.js";
import { Turns } from "../../../workspace/turns.js";
import { type Cargo, cargoOf } from "../post.js";
import { type Holder, type Outcome, sealedAs } from "../protocol.js";
import type { Guest } from "./guest.js";
import { LogPieces } from "./log-pieces.js";
import { save } from "./saved.js";

export const keyOf = ({ step, attempt }: AttemptId): string => `${attempt} ${step}`;

/** All that one attempt sends to the workflow: its progress, and in the end its outcome. */
export class Dispatch {
  readonly holder: Holder;
  readonly logs: LogPieces;
  readonly turns = new Turns();
  isDelivered = false;
  /** Origin has not taken its log or its files. */
  isRefused = false;
  #told = "{}";

  constructor(
    readonly guest: Guest,
    readonly id: AttemptId,
    /** All that the attempt has put on record. */
    readonly checkpoint: Checkpoint,
    /** Aborts once nobody would take what it sends. */
    private readonly signal: AbortSignal,
    private readonly resolve: (outcome: Outcome) => void,
  ) {
    const { name } = guest.host.options;
    this.holder = { ...id, worker: name };
    this.logs = new LogPieces(guest.context.directory, id, name);
    this.record({});
  }

  /** On this machine's disk when it returns. */
  record(checkpoint: Checkpoint): void {
    Object.assign(this.checkpoint, checkpoint);
    save(this.guest.context.directory, {
      run: this.guest.link.run,
      id: this.id,
      checkpoint: this.checkpoint,
    });
  }

  /** What means something on another machine. An answer does not, without the files that go with it. */
  get portable(): Checkpoint {
    const { directory: _, answer, conversation, continued, ...rest } = this.checkpoint;
    return rest.captured === undefined ? rest : { ...rest, answer, conversation, continued };
  }

  patiently<T>(work: () => Promise<T>): Promise<T> {
    return this.guest.host.patiently(work, this.signal);
  }

  /** Sends what is new in its log and its checkpoint. */
  flush(): Promise<void> {
    return this.turns.take(async () => {
      if (this.isDelivered) return;
      const [{ portable }, { files, markSent }] = [this, this.logs.next(false)];
      await this.guest.post.send(cargoOf(portable), files);
      markSent();
      // The commit that it started from is worth no event of its own.
      const news = JSON.stringify({ ...portable, base: undefined });
      if (news === this.#told) return;
      await this.guest.link.progress(this.holder, { kind: "step.checkpoint", ...this.id, ...portable });
      this.#told = news;
    });
  }

  tell(fact: Fact): void {
    this.turns
      .take(() => this.guest.link.progress(this.holder, fact))
      .catch((error) => this.guest.host.complain(error));
  }

  /** The report with its checkpoints, and without a stream of events that is too long for origin. */
  complete(report: AttemptReport): AttemptReport {
    const { blobs } = this.guest.host.options.store;
    const { error, left_out } = report;
    const { warnings } = this.guest;
    const whole = {
      ...this.checkpoint,
      ...report,
      ...this.guest.mask({ error, left_out }),
      ...(warnings.length > 0 && { warnings }),
      directory: undefined,
    };
    const isTooLong =
      whole.events_artifact &&
      statSync(blobs.pathOf(whole.events_artifact)).size > LARGEST_FILE_MIB * 2 ** 20;
    return isTooLong ? { ...whole, events_artifact: undefined } : whole;
  }

  async end(report: AttemptReport, fault?: string): Promise<void> {
    const whole = this.complete(report);
    await deliver([this], { kind: "ended", worker: this.holder.worker, report: whole, fault }, [
      cargoOf(whole),
    ]);
  }

  async leave(fault?: string): Promise<void> {
    const { portable: checkpoint } = this;
    await deliver([this], { kind: "left", worker: this.holder.worker, checkpoint, fault }, [
      cargoOf(checkpoint),
    ]);
  }

  async send(outcome: Outcome, cargo: Cargo, others: Dispatch[]): Promise<void> {
    const all = [this, ...others];
    await Promise.all(all.map(({ turns }) => turns.take(async () => {})));
    const files = all.flatMap(({ logs }) => logs.next(true).files);
    const hash = await this.patiently(() =>
      this.guest.post.seal(Buffer.from(JSON.stringify(outcome)), cargo, files),
    );
    for (const dispatch of all) dispatch.#deliver(sealedAs(hash));
  }

  /** Another attempt would be refused as well. This one goes without its files, its outputs and its log. */
  async endRejected(rejection: Error): Promise<void> {
    const { guest, id, holder } = this;
    const kept = `its log stays on ${holder.worker} in ${this.logs.folder}, and its files under ${attemptRef(guest.task.row.id, id)}`;
    const error = guest.mask(`${messageOf(rejection)}\n${kept}`);
    const report: AttemptReport = { state: "failed", fatal: true, error, usage: this.checkpoint.usage };
    const json = Buffer.from(
      JSON.stringify({ kind: "ended", worker: holder.worker, report } satisfies Outcome),
    );
    this.isRefused = true;
    this.#deliver(sealedAs(await this.patiently(() => guest.post.seal(json))));
  }

  #deliver(outcome: Outcome): void {
    this.isDelivered = true;
    this.resolve(outcome);
  }
}

/** One push has the outcome and all that it names. Returns false if origin has refused that, and the attempts have failed. */
async function deliver(members: Dispatch[], outcome: Outcome, loads: Required<Cargo>[]): Promise<boolean> {
  const [first, ...others] = members as [Dispatch, ...Dispatch[]];
  const all = (key: keyof Cargo): Cargo["work"] => loads.flatMap((load) => load[key]);
  try {
    await first.send(
      outcome,
      { work: all("work"), evidence: all("evidence"), commits: all("commits") },
      others,
    );
    return true;
  } catch (error) {
    if (!(error instanceof OriginRejection)) throw error;
    for (const member of members) await member.endRejected(error);
    return false;
  }
}

/** Returns whether the workflow gets the work. */
export async function dispatchWork(members: Dispatch[], { commit, base, attempts }: Work): Promise<boolean> {
  const whole = attempts.map(({ report, ...id }, at) => ({ ...id, report: members[at]!.complete(report) }));
  const { worker } = members[0]!.holder;
  const outcome: Outcome = { kind: "offered", worker, work: { commit, base, attempts: whole } };
  return deliver(
    members,
    outcome,
    whole.map(({ report }) => cargoOf(report)),
  );
}
