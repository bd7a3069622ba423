import { placeOf } from "../../plan/action.js";
import type { AttemptRecord, AttemptReport } from "../../plan/attempt.js";
import { ancestorsOf } from "../../plan/graph.js";
import { scopesOverlap } from "../../plan/paths.js";
import { type ActionStep, isAction } from "../../plan/plan.js";
import { Refusal } from "../../plan/refusal.js";
import { undoneBy } from "../../plan/undo.js";
import { FREE } from "../../plan/usage.js";
import type { Assignment } from "../../steps/context.js";
import { landEarlierWork } from "../../steps/earlier-work.js";
import type { Store } from "../../store/store.js";
import { loadTask, type StoredTask, type Submission } from "../../store/stored-task.js";
import { patchesOf } from "../../workspace/patch.js";
import { proposeSteps } from "../coordination/revisions.js";
import { pinnedSettings } from "../pinned-settings.js";
import type { Session } from "../session.js";
import { basisOf, differenceBetween, type Witness } from "./basis.js";

/** A step's last attempt in an earlier task. */
interface Precedent {
  task: StoredTask;
  at: number;
  attempt: AttemptRecord;
}

/** Decides, as each step of a rerun comes up, whether an earlier task's work stands for it. */
export class Reuse {
  /** The task that is run again, then the one that it ran again, and so on. */
  readonly #earlier: StoredTask[] = [];
  readonly #changes = new Map<string, string[]>();
  readonly #forced: Set<string>;
  /** Scoped steps that changed files, in the order in which they did. */
  readonly #landingOrder: number[];

  constructor(
    private readonly session: Session,
    private readonly store: Store,
    private readonly rerun: NonNullable<Submission["rerun"]>,
  ) {
    for (let id: string | undefined = rerun.of; id; id = this.#earlier.at(-1)!.submission.rerun?.of) {
      this.#earlier.push(loadTask(store, store.withPrefix(id)[0]!));
    }
    this.#forced = new Set(rerun.forced);
    const landings = session.schedule.graph.steps.flatMap((step, at) => {
      const attempt = isAction(step) && step.scope ? this.#precedentOf(step.id)?.attempt : undefined;
      return attempt?.state === "succeeded" && attempt.commit ? { at, finished: attempt.finished! } : [];
    });
    this.#landingOrder = landings.sort((a, b) => a.finished - b.finished).map(({ at }) => at);
  }

  /** Work fits best in the order in which it was done, so a step lets an overlapping one that came before it go first. */
  readonly yields = (at: number): boolean => {
    const { graph, state } = this.session.schedule;
    const scopeOf = (position: number): string[] => (graph.steps[position] as ActionStep).scope!;
    const before = this.#landingOrder.slice(0, Math.max(0, this.#landingOrder.indexOf(at)));
    return before.some(
      (other) => state.steps[other]!.status === "pending" && scopesOverlap(scopeOf(other), scopeOf(at)),
    );
  };

  /** The attempt's report if earlier work stands for it. Otherwise undefined, now or later, with the reason on record. */
  attempt(at: number, assignment: Assignment): Promise<AttemptReport | undefined> | undefined {
    if (assignment.attempts.some(({ rerun_reason }) => rerun_reason !== undefined)) return undefined;
    const runAgain = (rerun_reason: string): undefined => void assignment.checkpoint({ rerun_reason });
    const precedent = this.#usablePrecedent(assignment.step);
    if (typeof precedent === "string") return runAgain(precedent);
    return this.#takeOver(precedent, at, assignment).then(
      (outcome) => (typeof outcome === "string" ? runAgain(outcome) : outcome),
      (error) => {
        // A branch that cannot move stops the task. Work that cannot be read is only work to do again.
        if (!(error instanceof Refusal) || this.#isLanding(assignment.step.id)) throw error;
        return runAgain(`its earlier work cannot be used: ${error.message}`);
      },
    );
  }

  /** Steps that were added while the task ran were not there when `--from` was worked out. */
  #followsForced(id: string): boolean {
    const { graph } = this.session.schedule;
    if (this.#forced.size === 0 || graph.plan.parent === undefined) return false;
    return ancestorsOf(graph, graph.position.get(id)!).some((at) => this.#forced.has(graph.steps[at]!.id));
  }

  #isLanding(id: string): boolean {
    return this.session.state.landings.some(({ attempts }) => attempts.some(({ step }) => step === id));
  }

  #usablePrecedent(step: ActionStep): Precedent | string {
    if (this.#forced.has(step.copyOf ?? step.id) || this.#followsForced(step.id)) return "--from asks for it";
    const precedent = this.#precedentOf(step.id);
    if (!precedent) return "it has not run before";
    if (precedent.attempt.state !== "succeeded") return "it did not succeed before";
    if (precedent.task.state.steps[precedent.at]!.undone || undoneBy(step.id))
      return "it was undone, or is an undo";
    const hasWorktree = [step, precedent.task.graph.steps[precedent.at] as ActionStep].every(
      (each) => placeOf(each) === "worktree",
    );
    return hasWorktree ? precedent : "it has no worktree of its own";
  }

  async #takeOver(precedent: Precedent, at: number, assignment: Assignment): Promise<AttemptReport | string> {
    const { task, attempt } = precedent;
    const { context } = this.session;
    const then =
      attempt.basis ??
      (await basisOf(this.#witness(task, pinnedSettings(this.store, task.row)), precedent.at));
    const isKept = this.rerun.keepsAll && task === this.#earlier[0];
    // What a person committed is not on this task's branch, and the work may rest on it.
    const basis =
      (task.state.adoptedAt ?? Infinity) <= attempt.started
        ? { ...then, changes: "includes a person's commits" }
        : then;
    const difference = isKept
      ? undefined
      : differenceBetween(basis, await basisOf(this.#witness(this.session.schedule, context.settings), at));
    if (difference !== undefined) return difference;
    if (attempt.continued !== assignment.conversation()) return "the conversation that it continues differs";
    // A planner's work includes the steps that it proposed.
    for (const { proposal } of task.state.steps[precedent.at]!.proposals ?? [])
      proposeSteps(this.session, at, JSON.parse(context.blobs.get(proposal)));

    const { result, result_blob, overflowed, checks, artifacts, events_artifact, role, model, cli_version } =
      attempt;
    const report: AttemptReport = {
      ...{ result, result_blob, overflowed, checks, artifacts, events_artifact, role, model, cli_version },
      conversation: attempt.conversation,
      continued: attempt.continued,
      state: "succeeded",
      usage: FREE,
      basis,
      plan_hash: isKept ? attempt.plan_hash : assignment.attempts.at(-1)!.plan_hash,
      reused_from: task.row.id,
      origin: attempt.origin ?? { task: task.row.id, attempt: attempt.number },
    };
    return landEarlierWork(context, assignment, attempt.commit, report);
  }

  /** In the latest task that got as far as this step. */
  #precedentOf(id: string): Precedent | undefined {
    for (const task of this.#earlier) {
      const at = task.graph.position.get(id);
      const attempt = at === undefined ? undefined : task.state.steps[at]!.attempts.at(-1);
      if (attempt) return { task, at: at!, attempt };
    }
    return undefined;
  }

  #witness(task: Witness["task"], settings: Witness["settings"]): Witness {
    const { repository, blobs } = this.session.context;
    const changesIn = async (commits: string[]): Promise<string[]> => {
      const unread = commits.filter((commit) => !this.#changes.has(commit));
      const patches = await patchesOf(
        repository.git,
        unread.map((commit) => ({ commit })),
      );
      for (const [index, { files }] of patches.entries())
        this.#changes.set(
          unread[index]!,
          // With line numbers, since a digest is the same for two places that look alike.
          [...files.values()].map(({ digest, edits }) =>
            [digest, ...edits.map(({ line }) => line)].join(":"),
          ),
        );
      return commits.flatMap((commit) => this.#changes.get(commit)!);
    };
    return { task, settings, blobs, changesIn };
  }
}
