import * as z from "zod/mini";
import { audit } from "../operations/auditing/audit.js";
import { diff } from "../operations/diff/diff.js";
import { Refusal } from "../operations/errors.js";
import { targetOf } from "../operations/serving/offering.js";
import { planPicture } from "../operations/serving/picture.js";
import { Denial } from "../operations/serving/refusals.js";
import type { Site } from "../operations/serving/site.js";
import { type Route, route } from "./route.js";

const target = z.string().check(z.minLength(1), z.maxLength(4096), z.regex(/^\P{Cc}*$/u, "one line of text"));

const auditIn = (site: Site, wanted: string) =>
  audit({ ...site.input, target: wanted }).catch((error) => {
    throw error instanceof Refusal ? new Denial("unknown", error.message, error.hint) : error;
  });

export const PLAN_ROUTES: Route[] = [
  route({
    method: "GET",
    path: "/v1/audit",
    summary: "Trace a commit, FILE:LINE, run or plan hash to its plan",
    query: z.strictObject({ target }),
    answer: ({ site, query }) => auditIn(site, query.target),
  }),
  route({
    method: "GET",
    path: "/v1/search",
    summary: "The same as /v1/audit, for text that a person has pasted",
    query: z.strictObject({ q: target }),
    answer: ({ site, query }) => auditIn(site, query.q.trim()),
  }),
  route({
    method: "GET",
    path: "/v1/plans/graph",
    summary: "Read the graph of a plan hash, run or workflow",
    query: z.strictObject({ target }),
    answer: ({ site, query }) => planPicture(site, query.target),
  }),
  route({
    method: "GET",
    path: "/v1/plans/diff",
    summary: "Compare two plan hashes, runs or workflows",
    query: z.strictObject({ from: target, to: target }),
    answer: ({ site, query }) =>
      diff({
        ...site.input,
        from: targetOf(site.offering, query.from),
        to: targetOf(site.offering, query.to),
      }),
  }),
];
