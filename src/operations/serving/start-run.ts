import { randomUUID } from "node:crypto";
import { booleanText } from "../../formats/hydra/inputs.js";
import { isTable } from "../../formats/is-table.js";
import { asText } from "../../plan/expr.js";
import { canonicalJson, sha256Hex } from "../../plan/hash.js";
import type { Json } from "../../plan/plan.js";
import { failure, quote, Refusal } from "../../plan/refusal.js";
import { codeOf } from "../../store/damage.js";
import type { TaskRow } from "../../store/task-row.js";
import { InvalidFiles } from "../errors.js";
import { refuseIfTooDeep } from "../parse-args.js";
import type { RunInput } from "../prepare.js";
import { prepare } from "../prepare.js";
import { Project } from "../project.js";
import { startDetached } from "../registry-detached.js";
import { submitPrepared } from "../submit.js";
import { type Caller, isAdmin, servedOf, workflowFor } from "./access.js";
import { Denial } from "./refusals.js";
import type { Site } from "./site.js";
import type { ServedWorkflow, Workflow } from "./workflows.js";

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
    format === "hydra" && typeof value === "boolean" ? booleanText(value) : asText(value);
  return { inputs: Object.fromEntries(given.map(([key, value]) => [key, text(value)])) };
}

/** Probing a lock opens a file, so that is done only if it could change the answer. */
export function isBusy({ runs, store, starting, bounds: { maxRuns } }: Site): boolean {
  const ids = [...new Set([...starting, ...runs.running()])];
  return (
    ids.length >= maxRuns && ids.filter((id) => starting.has(id) || store.hasOwner(id)).length >= maxRuns
  );
}

export function refuseIfBusy(site: Site): void {
  if (isBusy(site))
    throw new Denial(
      "busy",
      `${site.bounds.maxRuns} runs are under way, which is the most`,
      "try again later, or raise --max-runs",
    );
}

/** So that the task counts as running before it has a process. */
async function whileStarting({ starting }: Site, id: string, work: () => Promise<unknown>): Promise<string> {
  starting.add(id);
  await work().finally(() => starting.delete(id));
  return id;
}

const digestOf = (input: Json): string => sha256Hex(canonicalJson(input));

/** Starts a task in a process of its own, unless one has this id already. */
export async function startRun(
  site: Site,
  workflow: ServedWorkflow,
  input: Json,
  id: string,
  item?: string,
): Promise<string> {
  if (site.runs.find(id)) return id;
  if (!workflow.ok) throw new InvalidFiles(workflow.diagnostics);
  return whileStarting(site, id, async () => {
    const prepared = await prepare(
      { template: workflow.target, ...valuesOf(workflow, input) },
      new Project(site.place),
    );
    prepared.submission.served = { templates: workflow.templates, input: digestOf(input), item };
    await submitPrepared({ ...prepared, id }).catch((error) => {
      if (codeOf(error) !== "SQLITE_CONSTRAINT_UNIQUE") throw error;
    });
  });
}

export function resumeRun(site: Site, row: TaskRow, automatic?: true): Promise<string> {
  const latest = site.items.find(servedOf(row)?.item ?? "")?.run_id;
  if (latest && latest !== row.id)
    throw failure(`its work item has been given the run ${latest} since`, "go on with that one");
  refuseIfBusy(site);
  return whileStarting(site, row.id, () =>
    startDetached("resume", { ...site.input, task: row.id, automatic }, site.place.env),
  );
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
  { name, key, isWebhook, ...request }: RunRequest,
): Promise<{ run_id: string }> {
  const offering = await site.refresh();
  const workflow = workflowFor(offering, caller, name);
  // What is wrong in a file is told with its lines, which are not for everyone.
  if (!isAdmin(caller) && !(workflow.ok && offering.areSettingsSound))
    throw failure(
      `${quote(name)} cannot start while the server's files have errors`,
      "try again once its admin has corrected them",
    );
  if (isWebhook && workflow.ok && workflow.triggers.webhook === undefined)
    throw new Denial("unknown", `${quote(name)} has no webhook`, "add webhook under its triggers");
  refuseIfTooDeep(request.input, "the input");
  const input = isWebhook ? declaredIn(workflow, request.input) : request.input;
  const id = key ? idFor(site, "request", name, key) : randomUUID();
  if (!site.runs.find(id)) refuseIfBusy(site);
  await startRun(site, workflow, input, id).catch((error) => {
    throw error instanceof InvalidFiles && !isAdmin(caller) ? new Refusal(error.message, error.hint) : error;
  });
  if (key && servedOf(site.runs.find(id)!)?.input !== digestOf(input))
    throw failure("this Idempotency-Key was used with another input", "give each request a key of its own");
  return { run_id: id };
}
