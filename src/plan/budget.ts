export const BUDGET_UNITS = ["usd", "tokens", "seconds"] as const;

/** Limits for a whole task. Tokens are input plus output; seconds count only while an attempt runs. */
export type Budget = Partial<Record<(typeof BUDGET_UNITS)[number], number>>;

/** In each unit, the lower limit. */
export function strictest(a: Budget, b: Budget): Budget {
  const lowest = BUDGET_UNITS.map(
    (unit) => [unit, Math.min(a[unit] ?? Infinity, b[unit] ?? Infinity)] as const,
  );
  return Object.fromEntries(lowest.filter(([, limit]) => limit !== Infinity));
}
