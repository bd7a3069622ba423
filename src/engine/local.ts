import { sha256Hex } from "../plan/hash.js";
import { messageOf } from "../plan/refusal.js";
import type { Fact } from "../scheduler/events.js";
import type { Conditions } from "../scheduler/waiting.js";
import { slotsOf } from "../settings/executor.js";
import type { Assignment } from "../steps/context.js";
import { StepRunner } from "../steps/step-runner.js";
import { assignmentFor } from "./assignment.js";
import { askForApproval, askToStart } from "./coordination/people.js";
import { answerRequests } from "./coordination/requests.js";
import { LocalWorker } from "./coordination/worker.js";
import type { Engine } from "./engine.js";
import { START_NOTHING } from "./ledger.js";
import { startPulse } from "./pulse.js";
import { windUp } from "./recover.js";
import type { Reuse } from "./reuse/reuse.js";
import type { Session } from "./session.js";

/** Drives the scheduler in this process until the task ends or is stopped. */
export class LocalEngine implements Engine {
  readonly #runner: StepRunner;
  /** By the hash of their token. */
  readonly #workers = new Map<string, LocalWorker>();
  readonly #usedSlots = new Set<number>();
  /** Attempts that have ended and are not journalled yet. */
  #ended: { fact: Fact; cleanUps: (() => void)[] }[] = [];
  #ending: Parameters<typeof windUp>[1];
  /** Not any step's failure. Nothing new starts after one, but what is being paid for may finish. */
  #fault: { error: unknown } | undefined;
  #wake = (): void => {};

  constructor(
    private readonly session: Session,
    private readonly reuse?: Reuse,
  ) {
    this.#runner = new StepRunner(session.context, () => session.state.sharedEdits);
  }

  get conditions(): Omit<Conditions, "now"> {
    const slots = this.#ending || this.#fault ? 0 : slotsOf(this.session.context.settings);
    return { slots, sharedIsBehind: this.#runner.sharedIsBehind, yields: this.reuse?.yields };
  }

  /** `signal` interrupts the task, which leaves it resumable. */
  async run(signal?: AbortSignal): Promise<void> {
    const { session } = this;
    const interrupt = (): void => this.#stop({ kind: "task.interrupted", reason: "it was asked to stop" });
    const stopListening = session.inbox.listen(() => this.#guarded(() => this.#readInbox()));
    const stopPulse = startPulse(session.context.directory);
    signal?.addEventListener("abort", interrupt);
    try {
      if (signal?.aborted) interrupt();
      askToStart(session);
      this.#readInbox();
      for (const at of [...session.schedule.running]) this.#launch(at);
      await this.#loop();
      const ending =
        this.#ending ??
        (this.#fault && { kind: "task.interrupted" as const, reason: messageOf(this.#fault.error) });
      await windUp(session, session.state.status === "running" ? ending : undefined);
    } catch (error) {
      this.#fault ??= { error };
    } finally {
      stopListening();
      stopPulse();
      signal?.removeEventListener("abort", interrupt);
      this.#runner.close();
    }
    if (this.#fault) throw this.#fault.error;
  }

  async #loop(): Promise<void> {
    for (;;) {
      const wakeAt = this.#guarded(() => this.#decide());
      const isOver = this.#ending || this.#fault || this.session.state.status !== "running";
      if (isOver && this.#usedSlots.size === 0) return;
      const timer = wakeAt === undefined ? undefined : setTimeout(() => this.#wake(), wakeAt - Date.now());
      await new Promise<void>((resolve) => {
        // Attempts that end together are journalled together, and signals get their turn.
        this.#wake = () => setImmediate(resolve);
      });
      clearTimeout(timer);
    }
  }

  #decide(): number | undefined {
    const ended = this.#ended.splice(0);
    const { starts, wakeAt, abandons } = this.session.decide(
      ended.map(({ fact }) => fact),
      this.conditions,
    );
    for (const { cleanUps } of ended) for (const cleanUp of cleanUps) cleanUp();
    for (const at of starts) this.#launch(at);
    if (abandons && !this.#ending) this.#stop({ kind: "task.finished", status: "failed" });
    return wakeAt;
  }

  #launch(at: number): void {
    let slot = 0;
    while (this.#usedSlots.has(slot)) slot++;
    this.#usedSlots.add(slot);
    const cleanUps: (() => void)[] = [];
    const worker = new LocalWorker(this.session, at);
    const key = sha256Hex(worker.token);
    this.#workers.set(key, worker);
    void this.#perform(at, assignmentFor(this.session, at, slot, worker, cleanUps))
      .then(
        (fact) => fact && this.#ended.push({ fact, cleanUps }),
        (error) => {
          if (!this.#ending) this.#fault ??= { error };
        },
      )
      .finally(() => {
        this.#workers.delete(key);
        this.#usedSlots.delete(slot);
        this.#wake();
      });
  }

  async #perform(at: number, assignment: Assignment): Promise<Fact | undefined> {
    const { step, attempts } = assignment;
    const id = { step: step.id, attempt: attempts.length };
    if (step.do.kind === "approval") {
      const fact = askForApproval(this.session, assignment);
      // Journalled at once, since the question's id is its place among the others.
      if (fact.kind === "question.asked") this.session.decide([fact], START_NOTHING);
      return fact.kind === "question.asked" ? undefined : fact;
    }
    const reused = this.reuse?.attempt(at, assignment);
    // Nothing is awaited before a step enters the shared workspace, or the branch could move on in between.
    const report = (reused && (await reused)) ?? (await this.#runner.run(assignment));
    return { kind: "step.finished", ...id, ...report };
  }

  #readInbox(): void {
    // Whoever asks a task that has stopped will become its owner, and get it going again.
    const goesOn = (): boolean => !this.#ending && this.session.state.status === "running";
    if (!goesOn()) return;
    const kinds = answerRequests(this.session, this.#workers, goesOn);
    if (kinds.includes("cancel")) this.#stop({ kind: "task.cancelled" });
    if (kinds.length > 0) this.#wake();
  }

  #stop(ending: NonNullable<Parameters<typeof windUp>[1]>): void {
    this.#ending ??= ending;
    this.session.stop.abort();
    this.#wake();
  }

  #guarded<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#fault ??= { error };
      return undefined;
    }
  }
}
