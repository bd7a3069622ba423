import { randomUUID } from "node:crypto";
import { isTable } from "../../formats/table.js";
import { asText } from "../../plan/expr.js";
import { canonicalJson, sha256Hex } from "../../plan/hash.js";
import type { Json } from "../../plan/plan.js";
import { quote, Refusal } from "../../plan/refusal.js";
import { codeOf } from "../../store/damage.js";
import { Project } from "../compile.js";
import { InvalidFiles } from "../errors.js";
import { prepare, type RunInput } from "../run.js";
import { submitPrepared } from "../submit.js";
import { type Caller, workflowFor } from "./access.js";
import type { Workflow } from "./offering.js";
import { Denial } from "./refusals.js";
import type { Site } from "./site.js";

/** The same cause always gives the same id, and the store takes an id once. So no number of servers or retries starts it twice. */
export function idFor({ place }: Site, ...cause: Json[]): string {
  return sha256Hex(canonicalJson([place.repo, ...cause])).replace(
    /^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/,
    "$1-$2-8$3-8$4-$5",
  );
}

/** Of a payload that was not written for this workflow, what it declares. */
export function declaredIn({ format, inputs }: Workflow, payload: Json): Json {
  if (format === "agent-os" || !isTable(payload)) return payload;
  return Object.fromEntries(Object.entries(payload).filter(([name]) => inputs.includes(name))) as Json;
}

function valuesOf({ format, name }: Workflow, input: Json): Pick<RunInput, "args" | "inputs"> {
  if (format === "agent-os") return { args: input };
  if (!isTable(input))
    throw new Refusal(
      `the input of ${quote(name)} must be an object`,
      'send names and values, such as {"task": "Add CSV export"}',
    );
  const given = Object.entries(input as Record<string, Json>).filter(([, value]) => value !== null);
  const text = (value: Json): string =>
    format === "hydra" && typeof value === "boolean" ? (value ? "True" : "False") : asText(value);
  return { inputs: Object.fromEntries(given.map(([key, value]) => [key, text(value)])) };
}

export function refuseIfBusy({ runs, store, starting, bounds }: Site): void {
  const busy = new Set([...starting, ...runs.running().filter((id) => store.hasOwner(id))]).size;
  if (busy >= bounds.maxRuns)
    throw new Denial(
      "busy",
      `${busy} runs are under way, which is the most`,
      "try again later, or raise --max-runs",
    );
}

/** Starts a task in a process of its own, unless one has this id already. */
export async function startRun(
  site: Site,
  workflow: Workflow & { target: string },
  input: Json,
  id: string = randomUUID(),
): Promise<string> {
  if (site.runs.find(id)) return id;
  if (!workflow.ok) throw new InvalidFiles(workflow.diagnostics);
  site.starting.add(id);
  try {
    const prepared = await prepare(
      { template: workflow.target, ...valuesOf(workflow, input) },
      new Project(site.place),
    );
    await submitPrepared({ ...prepared, id });
  } catch (error) {
    if (codeOf(error) !== "SQLITE_CONSTRAINT_UNIQUE") throw error;
  } finally {
    site.starting.delete(id);
  }
  return id;
}

export interface RunRequest {
  name: string;
  input: Json;
  /** A request that is repeated with this key gets the first one's run. */
  key?: string;
  isWebhook?: true;
}

export async function requestRun(
  site: Site,
  caller: Caller,
  { name, input, key, isWebhook }: RunRequest,
): Promise<{ run_id: string }> {
  const workflow = workflowFor(await site.refresh(), caller, name);
  if (isWebhook && workflow.ok && workflow.triggers.webhook === undefined)
    throw new Denial("unknown", `${quote(name)} has no webhook`, "add webhook under its triggers");
  const id = key ? idFor(site, "request", name, key) : randomUUID();
  if (!site.runs.find(id)) refuseIfBusy(site);
  return { run_id: await startRun(site, workflow, isWebhook ? declaredIn(workflow, input) : input, id) };
}
