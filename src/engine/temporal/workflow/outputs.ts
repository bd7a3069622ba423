import type { AttemptRecord, AttemptReport, Outputs } from "../../../plan/attempt.js";
import { writtenName } from "../../../plan/copies.js";
import { leavesOf } from "../../../plan/expr.js";
import { type Expr, isAction, mapExprs, type Plan, type Step } from "../../../plan/plan.js";
import { canBeUndone, undoAction } from "../../../plan/undo.js";
import { open } from "../protocol.js";
import { chores } from "./chores.js";

/** They come as one text, and each may have megabytes. */
const READ_AT_ONCE = 32;

export type Ended = Pick<AttemptReport, "result_blob"> & { step: string };

/** The expressions of a step that the workflow evaluates, and not a worker. */
function decidingExprs(step: Step): Expr[] {
  const found: Expr[] = [];
  if (canBeUndone(step)) found.push({ map: undoAction(step) });
  const isLeftToWorker = isAction(step) && step.do.kind !== "approval";
  mapExprs(isLeftToWorker ? { ...step, do: { group: {} } } : step, (expr) => {
    found.push(expr);
    return expr;
  });
  return found;
}

/** The written names of the steps whose outputs a decision may read. */
function watchedIn({ steps }: Plan): Set<string> {
  const results = new Map<string, string>();
  const watched = new Set<string>();
  for (const step of steps) {
    const result = isAction(step) ? undefined : step.do.group.each?.result;
    if (result) results.set(writtenName(step.id), writtenName(result.step));
    for (const leaf of leavesOf(decidingExprs(step).filter((expr) => expr !== result)))
      if ("step" in leaf) watched.add(writtenName(leaf.step));
  }
  for (const name of watched) watched.add(results.get(name) ?? name);
  return watched;
}

/** The scheduler cannot wait for a blob, so the large outputs that it may read are fetched before it decides. */
export class LargeOutputs {
  readonly #loaded = new Map<string, Outputs>();
  readonly #watched = new WeakMap<Plan, Set<string>>();

  readonly of = ({ result_blob, result = {} }: AttemptRecord): Outputs =>
    result_blob ? this.#loaded.get(result_blob)! : result;

  /** Calls `then` at a moment when nothing is missing for what `wanted` gives, which may change meanwhile. */
  async whenLoaded<T>(wanted: () => [Plan, Ended[]], then: () => T): Promise<T> {
    for (let missing = this.#missing(...wanted()); missing.length > 0; missing = this.#missing(...wanted())) {
      const some = missing.slice(0, READ_AT_ONCE);
      for (const [at, outputs] of (await chores.read(open(some))).entries())
        this.#loaded.set(some[at]!, outputs!);
    }
    return then();
  }

  #missing(plan: Plan, ended: Ended[]): string[] {
    const large = ended.filter(({ result_blob }) => result_blob && !this.#loaded.has(result_blob));
    if (large.length > 0 && !this.#watched.has(plan)) this.#watched.set(plan, watchedIn(plan));
    return large.flatMap(({ step, result_blob }) =>
      this.#watched.get(plan)!.has(writtenName(step)) ? result_blob! : [],
    );
  }
}
