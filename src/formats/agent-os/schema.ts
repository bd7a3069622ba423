import * as z from "zod/mini";
import { CLEANUPS, WORKSPACE_KINDS } from "../../plan/plan.js";
import { cronEntries, webhookTable } from "../triggers.js";
import { between, entries, flag, jsonMapping, name, seconds, stepId, text } from "../yaml/values.js";

const optional = z.optional;
const tokens = optional(between(1, Number.MAX_SAFE_INTEGER));
const variableName = name.check(
  z.regex(/^(?!__proto__$)[\p{L}_][\p{L}\p{M}\p{N}_-]*$/u, "a name of letters, digits and _"),
);
const condition = z.union([name, z.boolean()]);

export const topKeys = {
  name,
  description: text,
  templates: z.array(name),
  triggers: z.strictObject({ cron: optional(cronEntries()), webhook: optional(z.nullable(webhookTable())) }),
  durable: flag,
  budget: z.strictObject({ max_per_turn: tokens, max_per_minute: tokens, max_total: tokens }),
  timeout_secs: z.number().check(z.gt(0)),
  harness: z.strictObject({
    workspace: optional(
      z.strictObject({
        kind: z.enum(WORKSPACE_KINDS),
        repo: optional(name),
        base: optional(name),
        cleanup: optional(z.enum(CLEANUPS)),
      }),
    ),
  }),
  steps: entries,
};

const call = { tool: name, args: jsonMapping };
const question = { template: name, prompt: name, output_schema: jsonMapping };
const expect = z.strictObject({
  pointer: optional(text.check(z.regex(/^(\/([^~]|~[01])*)?$/, 'a JSON Pointer, such as "/passed"'))),
  equals: optional(z.json()),
  truthy: optional(flag),
});

export const TYPE_KEYS = {
  agent: { ...question, session: name },
  tool: { ...call, idempotency_key: name },
  // biome-ignore lint/suspicious/noThenProperty: it is the format's key, and nothing awaits this
  condition: { when: condition, then: name, else: name },
  for_each: {
    over: name,
    item: variableName,
    concurrency: between(1, 100_000),
    max_items: between(0, 200_000),
    steps: entries,
    collect: z.record(variableName, z.json()),
  },
  loop: {
    body: entries,
    until: condition,
    max_iterations: between(1, 100_000),
    on_max: z.enum(["fail", "continue"]),
  },
  verify: { ...call, expect, checks: entries, require: z.enum(["all", "any"]) },
  saga: { saga_id: name, steps: entries },
};
export type StepType = keyof typeof TYPE_KEYS;

export const REQUIRED: Record<StepType, string[]> = {
  agent: ["template", "prompt"],
  tool: ["tool"],
  condition: ["when", "then"],
  for_each: ["over", "steps"],
  loop: ["body", "until", "max_iterations"],
  verify: [],
  saga: ["steps"],
};

export const commonKeys = {
  id: stepId,
  type: z.enum(Object.keys(TYPE_KEYS) as [StepType]),
  description: text,
  output_key: variableName,
  next: name,
  retry: z.strictObject({
    max: optional(between(0, 1000)),
    backoff_secs: optional(z.number().check(z.gte(0), z.lte(604_800))),
  }),
  timeout_secs: seconds,
};

export const CHECK_KEYS = {
  tool: { type: z.enum(["tool", "agent"]), name, ...call, expect },
  agent: { type: z.enum(["tool", "agent"]), name, ...question },
};

export const sagaKeys = { ...call, compensate: z.strictObject({ tool: name, args: optional(jsonMapping) }) };

export const DEFAULTS = {
  args: {},
  item: "item",
  concurrency: 1,
  collect: {},
  on_max: "fail",
  require: "all",
  retry: {},
  max: 0,
  backoff_secs: 0,
  repo: ".",
  base: "HEAD",
  cleanup: "on_success",
  durable: false,
  templates: [],
  budget: {},
  triggers: {},
  harness: {},
};
