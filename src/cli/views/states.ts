import type { Metrics } from "../../operations/metrics.js";
import { type Colors, duration } from "../terminal.js";

type Paint = "green" | "red" | "yellow" | "cyan" | "dim";

const LOOKS: Record<string, [mark: string, paint: Paint]> = {
  succeeded: ["✓", "green"],
  compensated: ["↩", "yellow"],
  failed: ["✗", "red"],
  running: ["●", "cyan"],
  waiting: ["?", "yellow"],
  pending: ["○", "dim"],
  skipped: ["-", "dim"],
  interrupted: ["!", "yellow"],
  cancelled: ["!", "yellow"],
};

export const markOf = (state: string, colors: Colors): string => colors[LOOKS[state]![1]](LOOKS[state]![0]);
export const painted = (state: string, colors: Colors): string => colors[LOOKS[state]![1]](state);
export const shortId = (id: string): string => id.slice(0, 8);

type Totals = Omit<Metrics["steps"][number], "name">;

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** A cost that some agent did not report is a lower bound, and says so. */
export function costOf({ reported_api_cost_usd: whole, known_api_cost_usd: known }: Totals): string {
  if (whole !== null) return dollars(whole);
  return known > 0 ? `${dollars(known)}+` : "";
}

/** Time, and tokens and cost as far as there are any. */
export function spending(totals: Totals): string {
  const tokens = totals.reported_input_tokens + totals.reported_output_tokens;
  const cost = totals.known_api_cost_usd > 0 ? costOf(totals) : "";
  return [
    duration(totals.elapsed_seconds * 1000),
    tokens > 0 && `${tokens.toLocaleString("en-US")} tokens`,
    cost,
  ]
    .filter(Boolean)
    .join(", ");
}
