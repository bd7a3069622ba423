/** A harness routes work items to a workflow. Its file says whether it is on, unless a person has switched it. */
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import type { Harness } from "../../formats/agent-os/served.js";
import type { Json } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { Denial } from "./refusals.js";
import type { Site } from "./site.js";

export const toggleInput = z.strictObject({ enabled: z.optional(z.boolean()) });

export function harnessesOf({ offering, items }: Site): Harness[] {
  const switches = items.switches();
  return offering.harnesses.map((harness) => ({
    ...harness,
    enabled: switches.get(harness.id) ?? harness.enabled,
  }));
}

export function harnessNamed(harnesses: Harness[], id: string): Harness {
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

export function harnessFor(site: Site, source: string, metadata: Record<string, Json>): Harness | undefined {
  return harnessesOf(site).find(
    ({ enabled, source: { kind, filter } }) =>
      enabled &&
      (kind === "*" || kind === source) &&
      Object.entries(filter).every(([name, value]) => isDeepStrictEqual(metadata[name], value)),
  );
}
