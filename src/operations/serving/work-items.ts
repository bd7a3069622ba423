import * as z from "zod/mini";
import type { Json } from "../../plan/plan.js";
import { failure, quote } from "../../plan/refusal.js";
import { isTerminal } from "../../scheduler/state.js";
import { ITEM_STATUSES, type ItemStatus, type WorkItem } from "../../store/work-items.js";
import { refuseIfTooDeep } from "../parse-args.js";
import { harnessFor } from "./harnesses.js";
import { Denial } from "./refusals.js";
import { PAGE_SIZE, pageKeys } from "./runs.js";
import type { Site } from "./site.js";

const key = z.string().check(z.minLength(1), z.maxLength(1000));
const unlessNull = <Schema extends z.ZodMiniType>(schema: Schema) => z.optional(z.nullable(schema));

export const itemInput = z.strictObject({
  source: key,
  /** Trackers number their tickets, so a whole number will do. */
  external_id: z.union([key, z.int()]),
  title: unlessNull(z.string()),
  body: unlessNull(z.string()),
  priority: unlessNull(z.int()),
  metadata: unlessNull(z.record(z.string(), z.unknown())),
});
export const itemsInput = z.strictObject({
  ...pageKeys,
  status: z.optional(z.enum(ITEM_STATUSES)),
  source: z.optional(z.string()),
});
export const statusInput = z.strictObject({
  status: z.enum(ITEM_STATUSES.filter((status) => status !== "running")),
});

/** A field that is left out keeps its value. */
export function ingest(site: Site, input: z.infer<typeof itemInput>): WorkItem & { duplicate: boolean } {
  refuseIfTooDeep(input.metadata, "metadata");
  const identity = { source: input.source, external_id: String(input.external_id) };
  const { item, isNew } = site.items.put(identity, (known) => {
    const metadata = (input.metadata as Record<string, Json> | null) ?? known?.metadata ?? {};
    const routed = site.offering.harnesses.find(({ id }) => id === known?.harness_id);
    const isUnrouted = !known || (known.status === "new" && known.run_id === null && !routed);
    const harness = isUnrouted ? harnessFor(site, input.source, metadata) : routed;
    const defaults = harness?.defaults ?? {};
    return {
      ...identity,
      title: input.title ?? known?.title ?? defaults.title ?? "",
      body: input.body ?? known?.body ?? defaults.body ?? "",
      priority: input.priority ?? known?.priority ?? defaults.priority ?? 0,
      metadata: { ...defaults.metadata, ...metadata },
      harness_id: harness?.id ?? known?.harness_id ?? null,
      queued: isUnrouted ? (harness?.source.auto_run ?? false) : known.queued,
    };
  });
  return { ...item, duplicate: !isNew };
}

export function listItems(
  { items }: Site,
  { limit = PAGE_SIZE, ...filter }: z.infer<typeof itemsInput>,
): { work_items: WorkItem[]; next: number | null } {
  items.followRuns();
  const page = items.page({ ...filter, limit });
  return { work_items: page.items, next: page.next };
}

export function readItem({ items }: Site, id: string): WorkItem {
  items.followRuns();
  const item = items.find(id);
  if (!item)
    throw new Denial("unknown", `there is no work item ${quote(id)}`, "give the id that its ingest returned");
  return item;
}

export function refuseIn(site: Site, id: string, verb: string): never {
  const { status, run_id } = readItem(site, id);
  throw failure(
    `the work item is ${status}, so it cannot be ${verb}`,
    status === "running" ? `wait for its run ${run_id}, or cancel that` : "set its status to new first",
  );
}

export function claimItem(site: Site, id: string): WorkItem {
  return site.items.move(readItem(site, id).id, ["new"], "claimed") ?? refuseIn(site, id, "claimed");
}

/** An interrupted run counts, since the next server resumes it. */
export function refuseIfUnderWay({ runs }: Site, { run_id }: WorkItem): void {
  const row = runs.find(run_id ?? "");
  if (row && !isTerminal(row.status))
    throw failure(`its run ${run_id} has not ended`, "wait for it, resume it or cancel it");
}

/** While its run is under way it can only be escalated: anything else would let a second run start beside the first. */
export function setItemStatus(site: Site, id: string, status: ItemStatus): WorkItem {
  const item = readItem(site, id);
  if (status !== "escalated") refuseIfUnderWay(site, item);
  return site.items.move(id, ITEM_STATUSES, status)!;
}
