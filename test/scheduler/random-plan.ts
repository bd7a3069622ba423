/** Random plans of both kinds: as templates compile to, and as the YAML formats are lowered to, with `onFailure`. */
import type { Dice } from "./dice.js";
import { action, group } from "./simulation.js";

const SCOPES = [".", "a", "a/b", "ab", "c"];
const UNDO = { compensate: ["undo"] };
const is = (ref, value) => ({ op: "eq", args: [ref, value] });
const resultOf = (step) => ({ step, path: ["result"] });
const MARK = { step: "", path: ["mark"] };

export class RandomPlan {
  top;
  steps;
  #stops: boolean;
  #undoes: boolean;

  constructor(private readonly dice: Dice) {
    this.#stops = dice.oneIn(3);
    this.#undoes = dice.oneIn(2);
    this.top = this.#stops ? { onFailure: dice.pick(["stop", "cancel"]), variables: { mark: 0 } } : {};
    this.steps = this.#list(undefined, 2 + dice.below(5), 2);
  }

  /** Steps that a revision adds to `plan`. Only a plan without `onFailure` takes any. */
  addition(plan) {
    const earlier = plan.steps.filter((step) => step.in === undefined).map(({ id }) => id);
    return this.#step(`s${earlier.length}`, this.#placing(undefined, earlier), 1);
  }

  #sometimes(odds, value) {
    return this.dice.oneIn(odds) ? value : undefined;
  }

  #list(holder, length, depth) {
    const ids = Array.from({ length }, (_, index) => `${holder ? `${holder}.` : "s"}${index}`);
    return ids.flatMap((id, index) => this.#step(id, this.#placing(holder, ids.slice(0, index)), depth));
  }

  #placing(holder, earlier) {
    const { dice } = this;
    const named = dice.shuffled(earlier).slice(0, dice.below(3));
    const branch = this.#sometimes(3, dice.pick(["failed", "failed", "skipped", "succeeded"]));
    const needs = named.map((step, index) => ({
      step,
      on: this.#stops ? dice.pick(["ended", undefined]) : index === 0 ? branch : undefined,
    }));
    if (!this.#stops) {
      const condition = named.length > 0 ? this.#sometimes(6, is(resultOf(named[0]), "yes")) : undefined;
      return { in: holder, needs, join: this.#sometimes(4, "any"), if: condition };
    }
    return {
      in: holder,
      needs,
      if: this.#sometimes(6, is(MARK, dice.below(2))),
      set: this.#sometimes(3, { mark: { op: "add", args: [MARK, 1] } }),
      exits: this.#sometimes(12, [{ if: is(MARK, dice.below(3)), error: this.#sometimes(2, "it gave up") }]),
    };
  }

  #step(id, placing, depth) {
    const { dice } = this;
    const holding = (keys, inside) => [group(id, [], { ...placing, do: { group: keys } }), ...inside];
    const body = () => this.#step(`${id}[]`, { in: id }, depth - 1);
    switch (
      depth === 0 ? "action" : dice.pick(["group", "loop", "each", "saga", ...Array(4).fill("action")])
    ) {
      case "group":
        return holding({}, this.#list(id, 1 + dice.below(3), depth - 1));
      case "loop":
        return holding({ repeat: this.#repeat(id) }, body());
      case "each":
        return holding({ each: this.#each(id) }, body());
      case "saga":
        if (this.#stops) return holding({ rollback: "the saga failed" }, this.#saga(id));
    }
    const undo = !this.#stops && this.#undoes && dice.oneIn(2) ? UNDO : {};
    return [
      action(id, [], {
        ...placing,
        attempts: 1 + dice.below(2),
        backoff: this.#sometimes(4, 5),
        scope: this.#sometimes(2, [dice.pick(SCOPES)]),
        locks: this.#sometimes(5, ["db"]),
        tolerate: this.#stops ? this.#sometimes(4, true) : undefined,
        do: { kind: dice.pick(["agent", "command"]), with: undo },
      }),
    ];
  }

  #repeat(id) {
    const { dice } = this;
    const max = 1 + dice.below(3);
    if (this.#stops && dice.oneIn(2))
      return { until: true, max, retries: true, backoff: this.#sometimes(2, 5) };
    const until = dice.pick([is(resultOf(`${id}[]`), "yes"), { op: "ge", args: [{ var: id }, 2] }]);
    return { until, max, on_max: this.#sometimes(3, "continue") };
  }

  #each(id) {
    return {
      over: ["x", "y", "z"].slice(0, this.dice.below(4)),
      as: "item",
      result: resultOf(`${id}[]`),
      concurrency: this.#sometimes(2, 1 + this.dice.below(2)),
      max_failures: this.#stops ? undefined : this.#sometimes(3, 1),
    };
  }

  #saga(id) {
    return [0, 1, 2].map((index) =>
      action(`${id}.${index}`, index === 0 ? [] : [`${id}.${index - 1}`], {
        in: id,
        do: { kind: "tool", with: { undo: { map: {} } } },
      }),
    );
  }
}
