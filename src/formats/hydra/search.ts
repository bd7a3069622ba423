/** Searches through a graph that a function gives. */
import { findCycles, topologicalOrder } from "../../plan/order.js";

type Next<T> = (item: T) => Iterable<T>;

/** The items with each after those that it needs. Undefined if they wait in a circle, which is then reported. */
export function inOrder<T>(items: T[], needsOf: Next<T>, onCycle?: (cycle: T[]) => void): T[] | undefined {
  const position = new Map(items.map((item, at) => [item, at]));
  const before = items.map((item) => [...needsOf(item)].map((need) => position.get(need)!));
  const order = topologicalOrder(before);
  if (order.length === items.length) return order.map((at) => items[at]!);
  for (const cycle of findCycles(before, order)) onCycle?.(cycle.map((at) => items[at]!));
  return undefined;
}

/** A number for each item, which is no lower than those of its needs. */
export function ranksOf<T>(items: T[], needsOf: Next<T>): (item: T) => number {
  const ranks = new Map(inOrder(items, needsOf)?.map((item, at) => [item, at]));
  return (item) => ranks.get(item) ?? 0;
}

/** For each item, those that need it. */
export function dependentsOf<T>(items: T[], needsOf: Next<T>): Map<T, Set<T>> {
  const dependents = new Map(items.map((item) => [item, new Set<T>()]));
  for (const item of items) for (const need of needsOf(item)) dependents.get(need)!.add(item);
  return dependents;
}

/** All that `next` leads to from `starts`, and those. */
export function closure<T>(starts: Iterable<T>, next: Next<T>): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const other of next(item)) found.add(other);
  return found;
}

/** The first of the closure that fits. It searches no further than that. */
export function nearest<T>(start: T, next: Next<T>, fits: (item: T) => boolean): T | undefined {
  const found = new Set([start]);
  for (const item of found) {
    if (fits(item)) return item;
    for (const other of next(item)) found.add(other);
  }
  return undefined;
}

export const leadsTo = <T>(start: T, goal: T, next: Next<T>): boolean =>
  nearest(start, next, (item) => item === goal) !== undefined;
