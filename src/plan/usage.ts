/** What an agent's call cost, as its provider reported it. Absent means unknown, not zero. */
export interface Usage {
  /** All input, including what was read from or written to the provider's cache. */
  input_tokens?: number;
  output_tokens?: number;
  /** The part of the input that was read from the cache. */
  cached_tokens?: number;
  cost_usd?: number;
}

export const FREE: Usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 };

export const tokensIn = ({ input_tokens = 0, output_tokens = 0 }: Usage = {}): number =>
  input_tokens + output_tokens;

export function sumOf(...usages: (Usage | undefined)[]): Usage | undefined {
  const total: Usage = {};
  for (const usage of usages) {
    for (const key of Object.keys(usage ?? {}) as (keyof Usage)[]) {
      if (usage![key] !== undefined) total[key] = (total[key] ?? 0) + usage![key];
    }
  }
  return Object.keys(total).length > 0 ? total : undefined;
}
