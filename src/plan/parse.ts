import * as z from "zod/mini";
import { BUDGET_UNITS } from "./budget.js";
import { fitOf } from "./fits.js";
import { CLEANUPS, OPERATORS, OUTCOMES, PLAN_KINDS, type Plan, WORKSPACE_KINDS } from "./plan.js";
import { failure } from "./refusal.js";

const names = z.array(z.string());
const texts = z.record(z.string(), z.string());
const ref = z.strictObject({ step: z.string(), path: names });
const refs = z.record(z.string(), ref);

const expr: z.ZodMiniType = z.lazy(() =>
  z.union([
    z.string(),
    z.array(expr),
    z.number(),
    z.boolean(),
    z.null(),
    ref,
    z.strictObject({ var: z.string(), path: z.optional(names) }),
    z.strictObject({ map: z.record(z.string(), expr) }),
    z.strictObject({ op: z.enum(OPERATORS), args: z.array(expr) }),
  ]),
);

const count = z.optional(z.number());
const flag = z.optional(z.literal(true));
const exprs = z.record(z.string(), expr);
const exit = z.strictObject({ if: expr, error: z.optional(z.string()) });
const repeat = z.strictObject({
  until: expr,
  max: z.number(),
  on_max: z.optional(z.literal("continue")),
  give_up: z.optional(exit),
  retries: flag,
  backoff: count,
});
const each = z.strictObject({
  over: expr,
  as: z.string(),
  result: ref,
  concurrency: count,
  max_items: count,
  max_failures: count,
});

const step = z.strictObject({
  id: z.string(),
  name: z.optional(z.string()),
  in: z.optional(z.string()),
  needs: z.optional(
    z.array(z.strictObject({ step: z.string(), on: z.optional(z.enum([...OUTCOMES, "ended"])) })),
  ),
  join: z.optional(z.literal("any")),
  attempts: z.optional(z.number()),
  timeout: z.optional(z.number()),
  backoff: z.optional(z.number()),
  if: z.optional(expr),
  set: z.optional(exprs),
  exits: z.optional(z.array(exit)),
  tolerate: flag,
  scope: z.optional(names),
  scopeFrom: z.optional(z.array(expr)),
  locks: z.optional(names),
  do: z.union([
    z.strictObject({ kind: z.enum(PLAN_KINDS), with: exprs }),
    z.strictObject({
      group: z.strictObject({
        outputs: z.optional(refs),
        fallbacks: z.optional(texts),
        repeat: z.optional(repeat),
        each: z.optional(each),
        variables: z.optional(exprs),
        timeout: count,
        rollback: z.optional(expr),
      }),
    }),
  ]),
});

const plan = z.strictObject({
  format: z.literal(1),
  parent: z.optional(z.string()),
  budget: z.optional(z.partialRecord(z.enum(BUDGET_UNITS), z.number())),
  overrun: z.optional(z.literal("fail")),
  tokensPerMinute: count,
  folder: z.optional(z.string()),
  workspace: z.optional(
    z.strictObject({
      kind: z.enum(WORKSPACE_KINDS),
      repo: z.string(),
      base: z.string(),
      branch: z.string(),
      cleanup: z.enum(CLEANUPS),
    }),
  ),
  onFailure: z.optional(z.enum(["stop", "cancel"])),
  slots: count,
  deadline: count,
  variables: z.optional(exprs),
  pins: texts,
  inputs: texts,
  outputs: refs,
  fallbacks: z.optional(texts),
  steps: z.array(step),
});
const isOutline = fitOf(z.extend(plan, { steps: z.array(z.unknown()) }));
const isStep = fitOf(step);

/** Reads stored bytes. Running a plan without a part that it holds would be running another plan. */
export function parsePlan(bytes: string): Plan {
  const data: unknown = JSON.parse(bytes);
  if (isOutline(data) && (data as Plan).steps.every(isStep)) return data as Plan;
  const issue = plan.safeParse(data).error!.issues[0]!;
  const where = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys : [])].join(".");
  throw failure(`this version of horde does not know "${where}" in the stored plan`, "upgrade horde");
}
