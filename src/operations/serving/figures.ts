/** Totals over runs and work items, as JSON and for Prometheus. */
import * as z from "zod/mini";
import { RUN_STATUSES, type RunStatus, type Tally } from "../../store/runs.js";
import type { ItemStatus } from "../../store/work-items.js";
import { counterFor } from "./runs.js";
import type { Site } from "./site.js";

const ENDED: RunStatus[] = ["success", "error", "timeout", "cancelled"];

/** Without a window, over all time. */
export const summaryInput = z.strictObject({ window_secs: z.optional(z.int().check(z.gte(1))) });

export interface Figures {
  total: number;
  by_status: Record<RunStatus, number>;
  /** These four are over the runs that have ended, and null without one. */
  success_rate: number | null;
  failure_rate: number | null;
  avg_iterations: number | null;
  avg_duration_ms: number | null;
  total_tokens: number;
  total_cost_usd: number;
  /** The work items that are new. */
  queue_depth: number;
  work_items: Record<ItemStatus, number>;
}

function sumsSince(site: Site, since: number) {
  site.items.followRuns();
  const totals = site.runs.totals(since, counterFor(site));
  return (field: keyof Tally | "runs", statuses: readonly RunStatus[] = RUN_STATUSES): number =>
    totals.reduce((sum, row) => sum + (statuses.includes(row.status) ? row[field] : 0), 0);
}

export function figuresOf(site: Site, { window_secs }: z.infer<typeof summaryInput>): Figures {
  const sum = sumsSince(site, window_secs === undefined ? 0 : Date.now() - window_secs * 1000);
  const perEnded = (amount: number): number | null =>
    sum("runs", ENDED) > 0 ? amount / sum("runs", ENDED) : null;
  const work_items = site.items.counts();
  return {
    total: sum("runs"),
    by_status: Object.fromEntries(
      RUN_STATUSES.map((status) => [status, sum("runs", [status])]),
    ) as Figures["by_status"],
    success_rate: perEnded(sum("runs", ["success"])),
    failure_rate: perEnded(sum("runs", ["error", "timeout"])),
    avg_iterations: perEnded(sum("iterations", ENDED)),
    avg_duration_ms: perEnded(sum("duration_ms", ENDED)),
    total_tokens: sum("tokens"),
    total_cost_usd: Number(sum("cost_usd").toFixed(8)),
    queue_depth: work_items.new,
    work_items,
  };
}

/** No name or label comes from a user, so nothing here needs escaping. */
export function prometheusText(site: Site): string {
  const sum = sumsSince(site, 0);
  const family = (name: string, type: string, help: string, samples: Record<string, number>): string =>
    `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${Object.entries(samples)
      .map(([suffix, value]) => `${name}${suffix} ${value}\n`)
      .join("")}`;
  const ended = (field: keyof Tally) => ({ _sum: sum(field, ENDED), _count: sum("runs", ENDED) });
  return [
    // A resume takes a run out of any status but success, so only that one is a counter.
    ...RUN_STATUSES.map((status) =>
      family(
        `harness_runs_${status}_total`,
        status === "success" ? "counter" : "gauge",
        `Runs whose status is ${status}.`,
        { "": sum("runs", [status]) },
      ),
    ),
    family("harness_run_duration_ms", "summary", "Time that ended runs took.", ended("duration_ms")),
    family("harness_run_iterations", "summary", "Loop passes of ended runs.", ended("iterations")),
    family("harness_run_tokens_total", "counter", "Tokens that agents reported.", { "": sum("tokens") }),
    ...Object.entries(site.items.counts()).map(([status, count]) =>
      family(`harness_work_items_${status}`, "gauge", `Work items whose status is ${status}.`, { "": count }),
    ),
  ].join("");
}
