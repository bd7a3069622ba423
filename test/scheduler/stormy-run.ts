/** One random plan, run through failures, crashes, cancels and revisions, and then in peace. */
import { isDeepStrictEqual } from "node:util";
import { hasUndosLeft, undoneForTask } from "../../src/scheduler/rollback.js";
import { Dice } from "./dice.js";
import { JournalWatch } from "./journal-watch.js";
import { RandomPlan } from "./random-plan.js";
import { Simulation } from "./simulation.js";

const MOST_CALM_TURNS = 2000;

/** A revision's steps follow the copies in a running task, and come before them in one that is read. */
function byName({ graph, state }) {
  const steps = Object.fromEntries(state.steps.map((step, at) => [graph.steps[at].id, step]));
  return JSON.parse(JSON.stringify({ ...state, steps }));
}

export class StormyRun {
  run: Simulation;
  #dice: Dice;
  #plan: RandomPlan;
  #watch = new JournalWatch();

  constructor(seed: number) {
    this.#dice = new Dice(seed);
    this.#plan = new RandomPlan(this.#dice);
    this.run = new Simulation(this.#plan.steps, { slots: 1 + this.#dice.below(4), top: this.#plan.top });
  }

  /** Throws at the first violation. */
  play() {
    const { run } = this;
    for (let turns = this.#dice.below(50); turns > 0 && run.state.status !== "succeeded"; turns--) {
      if (run.state.status !== "running") this.#takeUp();
      else if (this.#dice.oneIn(6)) this.#disturb();
      else this.#work(true);
      this.#watch.catchUp(run);
    }
    this.#finish();
    if (run.state.status === "succeeded") return;
    run.resume();
    this.#finish();
  }

  #finish() {
    const { run } = this;
    for (let turn = 0; run.state.status === "running"; turn++) {
      if (turn > MOST_CALM_TURNS) throw new Error("the run does not end: it goes on and on");
      this.#work(false);
    }
    this.#watch.catchUp(run);
    this.#checkEnd();
    this.#checkReplay();
  }

  /** No plan here asks a person or has a budget, so none has a reason to wait. */
  #checkEnd() {
    const { state, running } = this.run;
    if (state.status === "waiting") throw new Error("the run does not end: it waits for nothing");
    if (running.length > 0) throw new Error(`the run does not end: ${running} outlives it`);
  }

  #checkReplay() {
    if (!isDeepStrictEqual(byName(this.run.loaded()), byName(this.run)))
      throw new Error("replaying the journal gives another state");
  }

  #work(mayFail: boolean) {
    const [{ run }, dice] = [this, this.#dice];
    if (run.abandons) return this.#windUp("cancelled", { kind: "task.finished", status: "failed" });
    const { running } = run;
    if (running.length === 0 || (run.wakeAt !== undefined && dice.oneIn(3))) return run.wake();
    const ends = dice
      .shuffled(running)
      .slice(0, 1 + dice.below(2))
      .map((id) =>
        mayFail && dice.oneIn(4)
          ? { ...run.ending(id, "failed"), fatal: dice.oneIn(8) || undefined }
          : { ...run.ending(id, "succeeded"), result: { result: dice.pick(["yes", "yes", "no"]) } },
      );
    run.decide(ends);
  }

  #windUp(state, ending) {
    const { run } = this;
    run.decide([...run.running.map((id) => run.ending(id, state)), ending], 0);
  }

  #disturb() {
    const [{ run }, dice] = [this, this.#dice];
    const fault = dice.pick(["crash", "crash", "interrupt", "cancel", "revise"]);
    if (fault === "revise") {
      if (undoneForTask(run.state).length === 0 && !run.state.isRollingBack && this.#revise()) run.decide();
      return;
    }
    this.#checkReplay();
    if (fault === "interrupt") run.stop("interrupted");
    if (fault === "crash") {
      run.restart();
      run.note({ kind: "task.interrupted", reason: "its process ended" });
    }
    if (fault === "cancel" || (fault === "crash" && dice.oneIn(5))) return this.#cancel();
    // An attempt that was landing ends as it had said, and one whose agent had answered stays open.
    const isAgent = (id) => run.graph.steps[run.graph.position.get(id)].do.kind === "agent";
    const ends = run.running.map((id) =>
      run.ending(
        id,
        dice.pick(["interrupted", "interrupted", "succeeded", isAgent(id) ? undefined : "interrupted"]),
      ),
    );
    run.decide(
      ends.filter(({ state }) => state),
      0,
    );
    run.resume(!dice.oneIn(4));
  }

  #cancel() {
    const { run } = this;
    run.stop("cancelled");
    run.restart();
    if (!hasUndosLeft(run.graph, run.state)) return;
    run.note({ kind: "task.rolling_back" });
    run.decide();
  }

  #revise(): boolean {
    const { plan } = this.run.graph;
    if (!plan.onFailure) this.run.revise(this.#plan.addition(plan));
    return !plan.onFailure;
  }

  /** What a person does with a task that has failed or was cancelled. */
  #takeUp() {
    const [{ run }, dice] = [this, this.#dice];
    this.#checkEnd();
    const hasFailed = run.state.status === "failed";
    if (hasFailed && dice.oneIn(6)) this.#cancel();
    else run.resume(!(hasFailed && dice.oneIn(4) && this.#revise()));
  }
}

/** The violations among the plans with the seeds from `first` on. */
export function simulatePlans(first: number, count: number): string[] {
  const violations: string[] = [];
  for (let seed = first; seed < first + count; seed++) {
    try {
      new StormyRun(seed).play();
    } catch (error) {
      violations.push(`plan ${seed}: ${error.message}`);
    }
  }
  return violations;
}
