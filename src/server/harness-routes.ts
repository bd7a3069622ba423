import * as z from "zod/mini";
import { figuresOf, prometheusText, summaryInput } from "../operations/serving/figures.js";
import { harnessesOf, toggleHarness, toggleInput } from "../operations/serving/harnesses.js";
import { itemRunInput, runItem } from "../operations/serving/item-runs.js";
import { listTalliedRuns, readHarnessRun, runsInput } from "../operations/serving/runs.js";
import {
  claimItem,
  ingest,
  itemInput,
  itemsInput,
  listItems,
  readItem,
  setItemStatus,
  statusInput,
} from "../operations/serving/work-items.js";
import { type Route, route } from "./route.js";

const ITEMS = "/v1/harness/work-items";

export const HARNESS_ROUTES: Route[] = [
  route({
    method: "GET",
    path: "/v1/harness/runs",
    summary: "List runs with their time, tokens and loop passes",
    alsoFor: "scoped tokens",
    query: runsInput,
    answer: ({ site, caller, query }) => listTalliedRuns(site, caller, query),
  }),
  route({
    method: "GET",
    path: "/v1/harness/runs/:id",
    summary: "Read a run with what changed in its workspace",
    alsoFor: "scoped tokens",
    answer: ({ site, caller, id }) => readHarnessRun(site, caller, id),
  }),
  route({
    method: "GET",
    path: "/v1/harness/summary",
    summary: "Sum up runs and work items",
    query: summaryInput,
    answer: ({ site, query }) => figuresOf(site, query),
  }),
  route({
    method: "GET",
    path: "/v1/harness/harnesses",
    summary: "List the harnesses",
    answer: ({ site }) => ({ harnesses: harnessesOf(site) }),
  }),
  route({
    method: "POST",
    path: "/v1/harness/harnesses/:id/toggle",
    summary: "Switch a harness on or off",
    body: toggleInput,
    answer: ({ site, id, body }) => toggleHarness(site, id, body.enabled),
  }),
  route({
    method: "POST",
    path: ITEMS,
    summary: "Add a work item, or update its content",
    body: itemInput,
    answer: ({ site, body }) => ingest(site, body),
  }),
  route({
    method: "GET",
    path: ITEMS,
    summary: "List work items, newest first",
    query: itemsInput,
    answer: ({ site, query }) => listItems(site, query),
  }),
  route({
    method: "GET",
    path: `${ITEMS}/:id`,
    summary: "Read a work item",
    answer: ({ site, id }) => readItem(site, id),
  }),
  route({
    method: "POST",
    path: `${ITEMS}/:id/run`,
    summary: "Start a work item's run now",
    body: itemRunInput,
    answer: ({ site, id, body }) => runItem(site, id, body.harness),
  }),
  route({
    method: "POST",
    path: `${ITEMS}/:id/claim`,
    summary: "Take a new work item out of the queue",
    body: z.strictObject({}),
    answer: ({ site, id }) => claimItem(site, id),
  }),
  route({
    method: "POST",
    path: `${ITEMS}/:id/status`,
    summary: "Set a work item's status",
    body: statusInput,
    answer: ({ site, id, body }) => setItemStatus(site, id, body.status),
  }),
  route({
    method: "GET",
    path: "/metrics",
    summary: "Read the metrics, in Prometheus's format",
    type: "text/plain",
    answer: ({ site }) => prometheusText(site),
  }),
];
