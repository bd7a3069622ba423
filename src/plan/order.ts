/** Ordering of nodes 0..n-1, where `before[i]` lists the nodes that must precede node i. */

export function invert(before: readonly (readonly number[])[]): number[][] {
  const after = before.map((): number[] => []);
  before.forEach((nodes, node) => {
    for (const earlier of nodes) after[earlier]!.push(node);
  });
  return after;
}

/** By a queue, so that depth costs no stack. Nodes on or behind a cycle are left out. */
export function topologicalOrder(before: readonly (readonly number[])[]): number[] {
  const after = invert(before);
  const unmet = before.map((nodes) => nodes.length);
  const order: number[] = [];
  unmet.forEach((count, node) => {
    if (count === 0) order.push(node);
  });
  for (const node of order) for (const later of after[node]!) if (--unmet[later]! === 0) order.push(later);
  return order;
}

/** Cycles among the nodes that `order` left out, each node followed by one that it waits for. */
export function findCycles(before: readonly (readonly number[])[], order: readonly number[]): number[][] {
  const ordered = new Set(order);
  const walkOf = new Map<number, number>();
  const cycles: number[][] = [];
  for (let start = 0; start < before.length; start++) {
    if (ordered.has(start)) continue;
    const walk: number[] = [];
    let node = start;
    while (!walkOf.has(node)) {
      walkOf.set(node, start);
      walk.push(node);
      const stuck = before[node]!.filter((earlier) => !ordered.has(earlier));
      // Away from cycles already found, so that a second one behind them is found too.
      node = stuck.find((earlier) => (walkOf.get(earlier) ?? start) === start) ?? stuck[0]!;
    }
    if (walkOf.get(node) === start) cycles.push(walk.slice(walk.indexOf(node)));
  }
  return cycles;
}
