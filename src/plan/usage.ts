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
