/** Edits between two names, a swap of neighbours counting as one; Infinity once past `limit`. */
function distance(a: string, b: string, limit: number): number {
  if (Math.abs(a.length - b.length) > limit) return Infinity;
  let twoBack: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(replace, previous[j]! + 1, row[j - 1]! + 1, swap ? twoBack[j - 2]! + 1 : Infinity);
    }
    if (Math.min(...row) > limit) return Infinity;
    [twoBack, previous] = [previous, row];
  }
  return previous[b.length]!;
}

const LONGEST_NAME = 200;

/** The candidate that `name` is most likely a misspelling of. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const wanted = name.toLowerCase();
  let limit = Math.max(1, Math.floor(name.length / 3));
  let best: string | undefined;
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase(), limit);
    if (edits > limit) continue;
    best = candidate;
    if (edits <= 1) break;
    limit = edits - 1;
  }
  return best;
}

/** A hint that names the nearest candidate, else one that contains the name, else `otherwise`. */
export function suggest(name: string, candidates: Iterable<string>, otherwise: string): string {
  const names = [...candidates];
  const meant =
    nearest(name, names) ?? (name.length >= 4 ? names.find((other) => other.includes(name)) : undefined);
  return meant === undefined ? otherwise : `did you mean ${JSON.stringify(meant)}?`;
}
