/** A list of steps in its order, with its jumps as conditions and its backward jumps as loops. */
import type { KeyPath } from "../../compiler/diagnostic.js";
import { bodyOf } from "../../plan/copies.js";
import { INTERNAL, variable } from "../../plan/expr.js";
import { suggest } from "../../plan/nearest.js";
import type { Expr, Step } from "../../plan/plan.js";
import { quote, someOf } from "../../plan/refusal.js";
import { afterEndOf, any, op } from "../yaml/lowering.js";
import type { Context } from "./calls.js";
import type { Locals } from "./texts.js";
import type { StepSpec } from "./workflow.js";

const MOST_TRANSITIONS = 1000;
const JUMP_KEYS = ["next", "then", "else"] as const;

export interface Place {
  /** The group that holds the list. */
  group?: string;
  path: KeyPath;
  locals: Locals;
  /** What its sessions are shared within. */
  sessions: string;
}

/** One step of the file in the plan. `first` takes its condition, and `last` has ended once it has. */
export interface Piece {
  steps: Step[];
  first: Step;
  last: Step;
  /** Of a `condition`: whether it held. */
  holds?: Expr;
}

export const idIn = (group: string | undefined, name: string): string =>
  group === undefined ? name : `${group}.${name}`;

/** The positions that can follow each step: first where it goes on, or for a condition where it goes if that holds. */
function successorsOf(list: StepSpec[], path: KeyPath, { report }: Context): number[][] {
  const positions = new Map<string, number>();
  list.forEach(({ id }, at) => {
    if (positions.has(id))
      report(
        { path: [...path, at, "id"] },
        {
          code: "duplicate-step",
          message: `two steps of this list are named ${quote(id)}`,
          hint: "rename one of them",
        },
      );
    else positions.set(id, at);
  });
  return list.map((step, at) => {
    const [next = at + 1, then, otherwise] = JUMP_KEYS.map((key) => {
      const id = step[key];
      if (id === undefined || positions.has(id)) return positions.get(id!);
      const hint = (): string =>
        suggest(id, positions.keys(), `a jump stays inside its own list: ${someOf([...positions.keys()])}`);
      report(
        { path: [...path, at, key] },
        { code: "unknown-step", message: `this list has no step ${quote(id)}`, hint },
      );
      return at + 1;
    });
    if (then === undefined) return [next];
    // Going on to the very step that `then` names would make the condition pointless.
    return [then, otherwise ?? (step.next === undefined && then === at + 1 ? at + 2 : next)];
  });
}

/** The stretches that backward jumps cover, with those that overlap as one. */
function stretchesOf(successors: number[][]): [first: number, last: number][] {
  const stretches: [number, number][] = [];
  successors.forEach((targets, at) => {
    let first = Math.min(...targets);
    if (first > at) return;
    while ((stretches.at(-1)?.[1] ?? -1) >= first) first = Math.min(first, stretches.pop()![0]);
    stretches.push([first, at]);
  });
  return stretches;
}

export function lowerList(
  list: StepSpec[],
  place: Place,
  context: Context,
  lowerStep: (step: StepSpec, id: string, place: Place) => Piece,
): Step[] {
  const { group, path } = place;
  const successors = successorsOf(list, path, context);
  const hasJumps = successors.some((targets, at) => targets.some((target) => target !== at + 1));
  const [next, moves] = ["next", "moves"].map((name) => `${INTERNAL}${name}:${path.join(".")}`) as [
    string,
    string,
  ];
  const nameAt = (at: number): string => list[at]?.id ?? "";

  const stepsOf = (from: number, to: number, holder: string | undefined, loop?: string): Step[] => {
    const stretches = new Map(loop === undefined ? stretchesOf(successors) : []);
    const steps: Step[] = [];
    let earlier: string | undefined;
    for (let at = from; at <= to; at = (stretches.get(at) ?? at) + 1) {
      const piece = stretches.has(at) ? repeated(at, stretches.get(at)!, holder) : single(at, holder, loop);
      for (const step of [piece.first, piece.last]) step.in = holder;
      if (earlier !== undefined) piece.first.needs = [afterEndOf(earlier)];
      earlier = piece.last.id;
      for (const step of piece.steps) steps.push(step);
    }
    return steps;
  };

  const single = (at: number, holder: string | undefined, loop: string | undefined): Piece => {
    const piece = lowerStep(list[at]!, idIn(holder, nameAt(at)), { ...place, path: [...path, at] });
    if (!hasJumps) return piece;
    const [target, otherwise] = successors[at]!.map(nameAt);
    const isNext = op("eq", variable(next), nameAt(at));
    if (at > 0 || loop !== undefined)
      piece.first.if = at > 0 ? isNext : any(op("eq", { var: loop! }, 1), isNext);
    piece.last.set = {
      ...piece.last.set,
      [next]: otherwise === undefined ? target! : op("case", piece.holds!, target!, otherwise),
      ...(loop !== undefined && { [moves]: op("add", variable(moves), 1) }),
    };
    return piece;
  };

  const repeated = (from: number, to: number, holder: string | undefined): Piece => {
    const id = idIn(holder, `(from ${nameAt(from)})`);
    const names = list.slice(from, to + 1).map((step) => step.id);
    const goesOn = op("in", variable(next), names);
    const give_up = {
      if: op("and", goesOn, op("ge", variable(moves), MOST_TRANSITIONS)),
      error: `the jumps among ${someOf(names)} have made ${MOST_TRANSITIONS} transitions without an end`,
    };
    const loop: Step = {
      id,
      set: { [moves]: 0 },
      do: { group: { repeat: { until: op("not", goesOn), max: MOST_TRANSITIONS, give_up } } },
    };
    return {
      steps: [loop, { id: bodyOf(id), in: id, do: { group: {} } }, ...stepsOf(from, to, bodyOf(id), id)],
      first: loop,
      last: loop,
    };
  };

  return stepsOf(0, list.length - 1, group);
}
