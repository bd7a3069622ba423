/** Steps and the loops around them, as the plan's groups. */
import { bodyOf } from "../../plan/copies.js";
import type { Repeat, Step } from "../../plan/plan.js";
import { afterEndOf } from "../yaml/lowering.js";
import { inOrder } from "./search.js";

/** A step or a loop. */
export interface Unit {
  /** Unique in the file. */
  label: string;
  /** Its place in the file. */
  index: number;
  loop?: Unit;
  /** At any depth. */
  needs: Set<Unit>;
}

export const idOf = ({ loop, label }: Unit): string => (loop ? `${bodyOf(idOf(loop))}.${label}` : label);

/** Outermost first, and the unit itself last. */
export function lineOf(unit: Unit): Unit[] {
  const line = [unit];
  for (let outer = unit.loop; outer; outer = outer.loop) line.push(outer);
  return line.reverse();
}

export function uniqueLabels(taken: Iterable<string>): (wanted: string) => string {
  const used = new Set(taken);
  const numbers = new Map<string, number>();
  return (wanted) => {
    let label = wanted;
    let number = numbers.get(wanted) ?? 1;
    while (used.has(label)) label = `${wanted}~${++number}`;
    numbers.set(wanted, number);
    used.add(label);
    return label;
  };
}

/** A need on something inside a loop is one on the loop, and a loop needs what its steps need. */
export function siblingNeeds(units: Unit[]): Map<Unit, Set<Unit>> {
  const lifted = new Map(units.map((unit) => [unit, new Set<Unit>()]));
  for (const unit of units) {
    for (const need of unit.needs) {
      const [own, other] = [lineOf(unit), lineOf(need)];
      const fork = own.findIndex((each, depth) => each !== other[depth]);
      if (unit === need) lifted.get(unit)!.add(need);
      else if (own[fork] && other[fork]) lifted.get(own[fork])!.add(other[fork]);
    }
  }
  return lifted;
}

/** Undefined if units wait for each other in a circle. */
export function layOut<U extends Unit>(
  units: U[],
  contentOf: (unit: U) => Step | { repeat: Repeat; name?: string },
  onCycle: (cycle: U[]) => void,
): Step[] | undefined {
  const needs = siblingNeeds(units);
  if (!inOrder(units, (unit) => needs.get(unit) as Set<U>, onCycle)) return undefined;
  const inside = new Map<Unit | undefined, U[]>([undefined, ...units].map((unit) => [unit, []]));
  for (const unit of units.toSorted((a, b) => a.index - b.index)) inside.get(unit.loop)!.push(unit);
  const stepsOf = (unit: U): Step[] => {
    const [id, content] = [idOf(unit), contentOf(unit)];
    const before = [...needs.get(unit)!]
      .sort((a, b) => a.index - b.index)
      .map((need) => afterEndOf(idOf(need)));
    const placed = {
      in: unit.loop && bodyOf(idOf(unit.loop)),
      needs: before.length > 0 ? before : undefined,
    };
    if (!("repeat" in content)) return [{ ...content, ...placed }];
    return [
      { id, name: content.name, ...placed, do: { group: { repeat: content.repeat } } },
      { id: bodyOf(id), in: id, do: { group: {} } },
      ...inside.get(unit)!.flatMap(stepsOf),
    ];
  };
  return inside.get(undefined)!.flatMap(stepsOf);
}
