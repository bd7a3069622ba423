import * as z from "zod/mini";
import { OBJECTIVE } from "../../compiler/template.js";
import { failure, messageOf, quote } from "../../plan/refusal.js";
import type { WorkItem } from "../../store/work-items.js";
import { ADMIN, workflowFor } from "./access.js";
import { harnessesOf, harnessFor, harnessNamed } from "./harnesses.js";
import type { Site } from "./site.js";
import { declaredIn, isBusy, refuseIfBusy, startRun } from "./start-run.js";
import { readItem, refuseIfUnderWay, refuseIn } from "./work-items.js";

/** In place of the harness that the item was routed to. */
export const itemRunInput = z.strictObject({
  harness: z.optional(z.string().check(z.minLength(1), z.maxLength(1000))),
});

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
