import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { OBJECTIVE } from "../../compiler/template.js";
import type { Harness } from "../../formats/agent-os/served.js";
import { DEEPEST_JSON, isTooDeep } from "../../plan/nesting.js";
import type { Json } from "../../plan/plan.js";
import { failure, messageOf, quote, Refusal } from "../../plan/refusal.js";
import { isTerminal } from "../../scheduler/state.js";
import { ITEM_STATUSES, type ItemStatus, type WorkItem } from "../../store/work-items.js";
import { ADMIN, workflowFor } from "./access.js";
import { Denial } from "./refusals.js";
import { PAGE_SIZE, pageKeys } from "./runs.js";
import type { Site } from "./site.js";
import { declaredIn, isBusy, refuseIfBusy, startRun } from "./start-run.js";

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
export const toggleInput = z.strictObject({ enabled: z.optional(z.boolean()) });
/** In place of the harness that the item was routed to. */
export const itemRunInput = z.strictObject({ harness: z.optional(key) });

export function harnessesOf({ offering, items }: Site): Harness[] {
  const switches = items.switches();
  return offering.harnesses.map((harness) => ({
    ...harness,
    enabled: switches.get(harness.id) ?? harness.enabled,
  }));
}

function harnessNamed(harnesses: Harness[], id: string): Harness {
  const found = harnesses.find((harness) => harness.id === id);
  if (!found)
    throw new Denial("unknown", `no harness has the id ${quote(id)}`, "see the files in config/harnesses");
  return found;
}

/** Without `enabled`, to the opposite. It outlasts the server. */
export function toggleHarness(
  site: Site,
  id: string,
  enabled = !harnessNamed(harnessesOf(site), id).enabled,
): Harness {
  const written = harnessNamed(site.offering.harnesses, id);
  site.items.setSwitch(id, enabled === written.enabled ? undefined : enabled);
  return { ...written, enabled };
}

function harnessFor(site: Site, source: string, metadata: Record<string, Json>): Harness | undefined {
  return harnessesOf(site).find(
    ({ enabled, source: { kind, filter } }) =>
      enabled &&
      (kind === "*" || kind === source) &&
      Object.entries(filter).every(([name, value]) => isDeepStrictEqual(metadata[name], value)),
  );
}

/** A field that is left out keeps its value. */
export function ingest(site: Site, input: z.infer<typeof itemInput>): WorkItem & { duplicate: boolean } {
  if (isTooDeep(input.metadata))
    throw new Refusal(`metadata is nested more than ${DEEPEST_JSON} levels deep`, "flatten it");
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

function refuseIn(site: Site, id: string, verb: string): never {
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
function refuseIfUnderWay({ runs }: Site, { run_id }: WorkItem): void {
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

/** For an item that is reserved. What keeps its run from starting fails it. */
export async function startItem(site: Site, item: WorkItem): Promise<string> {
  const { id, source, external_id, title, body, priority, metadata } = item;
  try {
    const workflow = workflowFor(
      site.offering,
      ADMIN,
      harnessNamed(site.offering.harnesses, item.harness_id!).workflow,
    );
    const fields = { id, source, external_id, title, body, priority, metadata };
    const objective = [title, body].filter(Boolean).join("\n\n") || `${source} ${external_id}`;
    const input =
      workflow.format === "agent-os"
        ? fields
        : declaredIn(workflow, { ...metadata, ...fields, [OBJECTIVE]: objective });
    return await startRun(site, workflow, input, item.run_id!, id);
  } catch (error) {
    site.items.noteUnstarted(item, messageOf(error));
    throw error;
  }
}

export async function runItem(site: Site, id: string, chosen?: string): Promise<WorkItem> {
  await site.refresh();
  const item = readItem(site, id);
  const routed = site.offering.harnesses.find((harness) => harness.id === item.harness_id);
  const name = chosen ?? (routed ?? harnessFor(site, item.source, item.metadata))?.id;
  if (name === undefined)
    throw failure(
      "no enabled harness takes this work item",
      'add one to config/harnesses, or name one as "harness"',
    );
  if (!harnessNamed(harnessesOf(site), name).enabled)
    throw failure(`the harness ${quote(name)} is switched off`, "switch it on");
  refuseIfUnderWay(site, item);
  refuseIfBusy(site);
  await startItem(
    site,
    site.items.reserve(id, ["new", "claimed", "failed", "escalated"], name) ?? refuseIn(site, id, "run"),
  );
  return readItem(site, id);
}

/** Starts queued items while there is room. Those of a harness that is off, or whose files have errors, stay queued. */
export async function startQueued(
  site: Site,
  onFailure: (item: WorkItem, error: unknown) => void,
): Promise<void> {
  site.items.followRuns();
  if (!site.items.hasQueued()) return;
  const { workflows, areSettingsSound } = site.offering;
  const ready = harnessesOf(site).filter(
    ({ enabled, ok, workflow }) => enabled && ok && areSettingsSound && workflows.get(workflow)?.ok,
  );
  const most = site.bounds.maxItems;
  for (let turn = 0; turn < most && ready.length > 0 && !isBusy(site); turn++) {
    const item = site.items.reserveNext(
      ready.map(({ id }) => id),
      most,
    );
    if (!item) return;
    await startItem(site, item).catch((error) => onFailure(item, error));
  }
}
