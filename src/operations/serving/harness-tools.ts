/** The operator's tools for harnesses. They work on the store, so they need no server. */

import * as z from "zod/mini";
import { type PlaceInput, placeKeys } from "../operation.js";
import { offer } from "../registry-arguments.js";
import type { Loaded } from "../registry-entry.js";
import { ADMIN } from "./access.js";
import { figuresOf, summaryInput } from "./figures.js";
import { harnessesOf, toggleHarness, toggleInput } from "./harnesses.js";
import { itemRunInput, runItem, startQueued } from "./item-runs.js";
import { listTalliedRuns, runsInput } from "./runs.js";
import { DEFAULT_BOUNDS, type Site, withSite } from "./site.js";
import { ingest, itemInput, itemsInput, listItems, readItem } from "./work-items.js";

/** A server's bound on work items is not known here, and is at least one. */
const BOUNDS = { ...DEFAULT_BOUNDS, maxItems: 1 };

const id = z.string().check(z.minLength(1));

function tool<Shape extends z.core.$ZodShape>(
  shape: Shape,
  perform: (site: Site, input: z.infer<z.ZodMiniObject<Shape>>) => unknown,
): Loaded {
  return offer(z.strictObject({ ...placeKeys, ...shape }), (given) => {
    const { repo, dataDir, env, ...input } = given as PlaceInput;
    return withSite(
      { repo, dataDir, env },
      (site) => perform(site, input as Parameters<typeof perform>[1]),
      BOUNDS,
    );
  });
}

export const HARNESS_TOOLS = {
  list: tool({}, (site) => ({ harnesses: harnessesOf(site), diagnostics: site.offering.diagnostics })),
  toggle: tool({ id, ...toggleInput.shape }, (site, input) => toggleHarness(site, input.id, input.enabled)),
  summary: tool(summaryInput.shape, figuresOf),
  runs: tool(runsInput.shape, (site, input) => listTalliedRuns(site, ADMIN, input)),
  work_items: tool(itemsInput.shape, listItems),
  ingest: tool(itemInput.shape, async (site, input) => {
    const item = ingest(site, input);
    // An item that cannot start has the cause in its `error`.
    await startQueued(site, () => {});
    return { ...item, ...readItem(site, item.id) };
  }),
  run_item: tool({ id, ...itemRunInput.shape }, (site, input) => runItem(site, input.id, input.harness)),
};
