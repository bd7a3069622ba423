import { CancellationScope, isCancellation } from "@temporalio/workflow";
import type { Fact } from "../../../scheduler/events.js";
import { afterLanding } from "../../../steps/report.js";
import type { Work } from "../../../workspace/branch.js";
import { open, type Placed } from "../protocol.js";
import { chores } from "./chores.js";

const PLACED_AT_ONCE = 200;

/** Only this moves the task's head. A worker that was given up on may still push, but can never land anything. */
export class Landings {
  readonly #waiting: Work[] = [];
  readonly #scope = new CancellationScope();
  /** The attempts whose work is still to land. */
  count = 0;

  constructor(
    private head: string,
    private readonly tell: (facts: Fact[]) => void,
  ) {}

  add(work: Work): void {
    const wasIdle = this.count === 0;
    this.#waiting.push(work);
    this.count += work.attempts.length;
    if (wasIdle) void this.#landAll();
  }

  /** Work that has not landed yet stays under its attempts' refs. */
  abandon(): void {
    this.#scope.cancel();
  }

  async #landAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const fits = this.#waiting[0]!.base === this.head;
      const works = this.#waiting.splice(0, fits ? 1 : PLACED_AT_ONCE);
      const placed = fits ? [{ commit: works[0]!.commit }] : await this.#place(works);
      for (const { attempts } of works) this.count -= attempts.length;
      this.tell(works.flatMap((work, at) => this.#factsOf(work, placed[at])));
    }
  }

  async #place(works: Work[]): Promise<Placed[]> {
    const commits = works.map(({ commit, base }) => ({ commit, base }));
    try {
      return await this.#scope.run(() => chores.place(open(this.head), open(commits)));
    } catch (error) {
      if (isCancellation(error)) return [];
      throw error;
    }
  }

  #factsOf({ commit: work, attempts }: Work, placed: Placed | undefined): Fact[] {
    if (!placed)
      return attempts.map(({ report, ...id }) => ({
        kind: "step.finished",
        ...id,
        ...report,
        state: "cancelled",
      }));
    const facts: Fact[] = [];
    if ("conflicts" in placed) facts.push({ kind: "integration.conflict", work, paths: placed.conflicts });
    else if (placed.commit) {
      const { commit } = placed;
      facts.push({ kind: "integration.started", work, commit, attempts });
      facts.push({ kind: "integration.succeeded", commit, parent: this.head });
      this.head = commit;
    }
    for (const { report, ...id } of attempts)
      facts.push({ kind: "step.finished", ...id, ...afterLanding(report, { ...placed, head: this.head }) });
    return facts;
  }
}
