import { isDeepStrictEqual } from "node:util";
import { quote, Refusal } from "../../plan/refusal.js";
import type { Call } from "./tool.js";

/** Notices a model that is stuck: one call over and over, with the same result each time. */
export class Repeats {
  #last?: { call: Call; result: string; times: number; warned?: true };

  constructor(private readonly most: number) {}

  /** The first call past the limit gets a refusal for the model. The next throws, to end the attempt. */
  refusalOf(call: Call): Refusal | undefined {
    const last = this.#streakOf(call);
    if (this.most === 0 || !last || last.times < this.most) return undefined;
    if (last.warned)
      throw new Refusal(
        `the agent kept repeating one call of ${quote(call.name)}`,
        "make the step's instructions clearer, use a stronger model, or raise max_identical_tool_calls",
      );
    last.warned = true;
    return new Refusal(
      `this call has had the same result ${last.times} times in a row`,
      "do something else, or call complete_step; repeating it again fails the step",
    );
  }

  add(call: Call, result: string): void {
    const last = this.#streakOf(call);
    this.#last = { call, result, times: last?.result === result ? last.times + 1 : 1 };
  }

  #streakOf({ name, input }: Call) {
    const last = this.#last;
    return last?.call.name === name && isDeepStrictEqual(last.call.input, input) ? last : undefined;
  }
}
