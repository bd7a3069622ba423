/** Who a token stands for, and what they may see. */

import { createHash, timingSafeEqual } from "node:crypto";
import { quote } from "../../plan/refusal.js";
import type { Submission, TaskRow } from "../../store/task-row.js";
import { suggest } from "../errors.js";
import type { Offering } from "./offering.js";
import { Denial } from "./refusals.js";
import type { Site } from "./site.js";
import type { ServedWorkflow, Workflow } from "./workflows.js";

/** With neither key, an admin. */
export interface Caller {
  templates?: string[];
  /** The workflow whose webhook token it holds. */
  webhook?: string;
}

export const ADMIN: Caller = {};

export const isAdmin = ({ templates, webhook }: Caller): boolean =>
  templates === undefined && webhook === undefined;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

/** `webhook` names the workflow whose webhook is being called: its token counts there and nowhere else. */
export function callerWith(
  given: string | undefined,
  own: string,
  { tokens, webhookTokens }: Offering,
  webhook?: string,
): Caller {
  const digest = digestOf(given ?? "");
  const isGiven = (token: string | undefined): boolean =>
    Boolean(token) && timingSafeEqual(digest, digestOf(token!));
  if (isGiven(own)) return ADMIN;
  if (webhook !== undefined && isGiven(webhookTokens.get(webhook))) return { webhook };
  const known = tokens.find(({ token }) => isGiven(token));
  if (known) return { templates: known.templates };
  throw new Denial(
    "unauthenticated",
    given ? "this token is not valid here" : "a token is needed",
    "send the one that the server printed, as `Authorization: Bearer TOKEN`",
  );
}

const isWithinScope = (caller: Caller, templates: readonly string[] = []): boolean =>
  isAdmin(caller) ||
  (templates.length > 0 && templates.every((template) => caller.templates?.includes(template)));

const mayUse = (caller: Caller, { name, templates }: Workflow): boolean =>
  caller.webhook === name || isWithinScope(caller, templates);

export const outOfScope = (what: string): Denial =>
  new Denial("forbidden", `${what} is outside this token's scope`, "use an admin's token");

export const visibleTo = (caller: Caller, { workflows }: Offering) =>
  [...workflows.values()].filter((workflow) => mayUse(caller, workflow));

export function workflowFor(offering: Offering, caller: Caller, name: string): ServedWorkflow {
  const workflow = offering.workflows.get(name);
  if (!workflow) {
    const names = visibleTo(caller, offering).map((each) => each.name);
    throw new Denial(
      "unknown",
      `no workflow is named ${quote(name)}`,
      suggest(name, names, "GET /v1/workflows lists them"),
    );
  }
  if (!mayUse(caller, workflow)) throw outOfScope(`the workflow ${quote(name)}`);
  return workflow;
}

export const servedOf = (row: TaskRow): Submission["served"] => JSON.parse(row.submission).served;

export function runFor(site: Site, caller: Caller, id: string): TaskRow {
  const row = site.runs.find(id);
  if (!row)
    throw new Denial(
      "unknown",
      `this repository has no run ${quote(id)}`,
      "give a whole id from GET /v1/workflows/runs",
    );
  if (!isAdmin(caller) && !isWithinScope(caller, servedOf(row)?.templates)) throw outOfScope("that run");
  return row;
}
