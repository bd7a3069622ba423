import * as z from "zod/mini";
import { cancel } from "../operations/cancel.js";
import { answer, answerInput, approve, decisionInput, reject } from "../operations/decide.js";
import { isAdmin, runFor, visibleTo } from "../operations/serving/access.js";
import { attemptInput, readDiff, readLog } from "../operations/serving/attempt-texts.js";
import { eventsOf } from "../operations/serving/event-stream.js";
import { runPicture } from "../operations/serving/picture.js";
import { listRuns, readRun, runsInput } from "../operations/serving/runs.js";
import { type RunRequest, requestRun, resumeRun } from "../operations/serving/start-run.js";
import { type Call, type Route, route } from "./route.js";

const RUN = "/v1/workflows/runs/:id";
const alsoFor = "scoped tokens";
const nothing = z.strictObject({});
const decision = z.pick(decisionInput, { step: true, note: true });

const rowOf = ({ site, caller, id }: Call<unknown, unknown>) => runFor(site, caller, id);
const taskOf = (call: Call<unknown, unknown>) => ({ ...call.site.input, task: rowOf(call).id });

const start = ({ site, caller, id, header }: Call<unknown, unknown>, input: unknown, isWebhook?: true) =>
  requestRun(site, caller, {
    name: id,
    input: (input ?? {}) as RunRequest["input"],
    key: header("idempotency-key"),
    isWebhook,
  });

export const WORKFLOW_ROUTES: Route[] = [
  route({
    method: "GET",
    path: "/v1/workflows",
    summary: "List the workflows, with their diagnostics",
    alsoFor,
    async answer({ site, caller }) {
      const offering = await site.refresh();
      return {
        workflows: visibleTo(caller, offering).map(({ target: _, ...workflow }) => workflow),
        diagnostics: isAdmin(caller) ? offering.diagnostics : [],
      };
    },
  }),
  route({
    method: "POST",
    path: "/v1/workflows/:id/run",
    summary: "Start a run of the workflow with this name",
    alsoFor,
    body: z.strictObject({ input: z.optional(z.unknown()) }),
    answer: (call) => start(call, call.body.input),
  }),
  route({
    method: "POST",
    path: "/v1/workflows/:id/webhook",
    summary: "Start a run, with the body as its input",
    alsoFor: "webhook tokens",
    body: z.unknown(),
    answer: (call) => start(call, call.body, true),
  }),
  route({
    method: "GET",
    path: "/v1/workflows/runs",
    summary: "List runs, newest first",
    alsoFor,
    query: runsInput,
    answer: ({ site, caller, query }) => listRuns(site, caller, query),
  }),
  route({
    method: "GET",
    path: RUN,
    summary: "Read a run and its steps",
    alsoFor,
    answer: ({ site, caller, id }) => readRun(site, caller, id),
  }),
  route({
    method: "GET",
    path: `${RUN}/graph`,
    summary: "Read a run's graph, and its attempts with why each waited",
    alsoFor,
    answer: ({ site, caller, id }) => runPicture(site, caller, id),
  }),
  route({
    method: "GET",
    path: `${RUN}/events`,
    summary: "Follow a run's journal until the run stops",
    alsoFor,
    type: "text/event-stream",
    query: z.strictObject({ after: z.optional(z.int().check(z.gte(0))) }),
    answer: (call) =>
      eventsOf(
        call.site,
        rowOf(call),
        Number(/^\d+$/.exec(call.header("last-event-id") ?? "")?.[0] ?? call.query.after ?? 0),
      ),
  }),
  route({
    method: "GET",
    path: `${RUN}/log`,
    summary: "Read the end of an attempt's log",
    alsoFor,
    type: "text/plain",
    query: attemptInput,
    answer: (call) => readLog(call.site, rowOf(call), call.query),
  }),
  route({
    method: "GET",
    path: `${RUN}/prompt`,
    summary: "Read what an attempt's agent was sent",
    alsoFor,
    type: "text/plain",
    query: attemptInput,
    answer: (call) => readLog(call.site, rowOf(call), { ...call.query, prompt: true }),
  }),
  route({
    method: "GET",
    path: `${RUN}/diff`,
    summary: "Read what an attempt changed",
    alsoFor,
    type: "text/plain",
    query: attemptInput,
    answer: (call) => readDiff(call.site, rowOf(call), call.query),
  }),
  route({
    method: "POST",
    path: `${RUN}/cancel`,
    summary: "Stop a run and keep its work",
    alsoFor,
    body: nothing,
    answer: async (call) => ({
      ...(await cancel(taskOf(call))),
      status: readRun(call.site, call.caller, call.id).status,
    }),
  }),
  route({
    method: "POST",
    path: `${RUN}/resume`,
    summary: "Go on with a run that has stopped",
    alsoFor,
    body: nothing,
    answer: async (call) => ({ run_id: await resumeRun(call.site, rowOf(call)) }),
  }),
  route({
    method: "POST",
    path: `${RUN}/approve`,
    summary: "Approve the step that waits",
    alsoFor,
    body: decision,
    answer: (call) => approve({ ...taskOf(call), ...call.body }),
  }),
  route({
    method: "POST",
    path: `${RUN}/reject`,
    summary: "Reject the step that waits",
    alsoFor,
    body: decision,
    answer: (call) => reject({ ...taskOf(call), ...call.body }),
  }),
  route({
    method: "POST",
    path: `${RUN}/answer`,
    summary: "Answer an agent's question",
    alsoFor,
    body: z.pick(answerInput, { question: true, answer: true }),
    answer: (call) => answer({ ...taskOf(call), ...call.body }),
  }),
];
