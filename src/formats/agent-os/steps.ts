/** Each type of step, in the plan's terms. */
import { bodyOf } from "../../plan/copies.js";
import { INTERNAL, variable } from "../../plan/expr.js";
import { suggest } from "../../plan/nearest.js";
import type { ActionStep, Expr, Step } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { afterEndOf, given, op, outputOf } from "../yaml/lowering.js";
import { agentCall, type Context, toolCall } from "./calls.js";
import { idIn, lowerList, type Piece, type Place } from "./lists.js";
import { action, attemptsOf, groupOf, inTurn, type Lowering } from "./parts.js";
import { DEFAULTS, type StepType } from "./schema.js";
import { verify } from "./verify.js";
import { namesLeftBy, type StepSpec } from "./workflow.js";

function alone(spec: StepSpec, step: ActionStep): ReturnType<Lowering> {
  return {
    steps: [{ ...step, ...attemptsOf(spec), timeout: spec.timeout_secs ?? 0 }],
    value: outputOf(step.id, "result"),
  };
}

const agent: Lowering = (spec, id, { path, locals, sessions }, context) => {
  const values = agentCall(spec, path, locals, context);
  if (spec.session === undefined) return alone(spec, action(id, "agent", values));
  const held = `${INTERNAL}session:${sessions}:${spec.session}`;
  const set = { [held]: outputOf(id, "conversation") };
  return alone(
    spec,
    action(id, "agent", { ...values, session: spec.session, continues: variable(held) }, { set }),
  );
};

const tool: Lowering = (spec, id, { path, locals }, context) => {
  const key =
    spec.idempotency_key && context.texts.text(spec.idempotency_key, [...path, "idempotency_key"], locals);
  return alone(
    spec,
    action(id, "tool", given({ ...toolCall(spec, path, locals, context), idempotency_key: key })),
  );
};

const condition: Lowering = (spec, id, { path, locals }, { texts }) =>
  alone(spec, action(id, "value", { value: texts.condition(spec.when!, [...path, "when"], locals) }));

function listOf(over: string, { path }: Place, { texts, report }: Context): Expr {
  const [name, ...rest] = over.trim().split(".") as [string];
  if (!texts.names.has(name)) {
    const hint = over.includes("{")
      ? "write a dot path without braces, as in input.items"
      : () => suggest(name, texts.names, "start it with input, or with an output_key");
    report(
      { path: [...path, "over"] },
      { code: "bad-reference", message: `nothing puts ${quote(name)} in scope`, hint },
    );
  }
  return variable(name, ...rest);
}

const forEach: Lowering = (spec, id, place, context) => {
  const { item = DEFAULTS.item, concurrency = DEFAULTS.concurrency, max_items, timeout_secs: timeout } = spec;
  const body = bodyOf(id);
  const each = {
    over: listOf(spec.over!, place, context),
    as: item,
    result: outputOf(body, "variables"),
    concurrency,
    max_items,
  };
  const { [item]: _, ...locals } = place.locals;
  const inner = lowerSteps(
    spec.inner!,
    { group: body, path: [...place.path, "steps"], locals, sessions: place.path.join(".") },
    context,
  );
  return {
    steps: [
      groupOf(id, { each, timeout }),
      groupOf(body, { variables: { [item]: { var: id } } }, id),
      ...inner,
    ],
    value: outputOf(id, "results"),
  };
};

const loop: Lowering = (spec, id, place, context) => {
  const body = bodyOf(id);
  const locals = { ...place.locals, iteration: { var: id } };
  const inner = lowerSteps(
    spec.inner!,
    { ...place, group: body, path: [...place.path, "body"], locals },
    context,
  );
  const value = context.texts.condition(spec.until!, [...place.path, "until"], locals);
  const test = action(
    idIn(body, "(until)"),
    "value",
    { value },
    { in: body, needs: [afterEndOf(inner.findLast((step) => step.in === body)!.id)] },
  );
  const repeat = {
    until: outputOf(test.id, "result"),
    max: spec.max_iterations!,
    on_max: spec.on_max as "continue" | undefined,
  };
  return {
    steps: [groupOf(id, { repeat, timeout: spec.timeout_secs }), groupOf(body, {}, id), ...inner, test],
    value: { map: Object.fromEntries(namesLeftBy(spec.inner!).map((name) => [name, variable(name)])) },
  };
};

const saga: Lowering = (spec, id, { path, locals }, context) => {
  const entries = spec.entries!.map((entry, index) => {
    const at = [...path, "steps", index];
    const undo = entry.compensate && {
      map: toolCall(entry.compensate, [...at, "compensate"], locals, context),
    };
    return action(
      idIn(id, String(index + 1)),
      "tool",
      given({ ...toolCall(entry, at, locals, context), undo }),
      { name: `${spec.id}.${index + 1}` },
    );
  });
  const value =
    spec.saga_id === undefined ? spec.id : context.texts.text(spec.saga_id, [...path, "saga_id"], locals);
  const naming = action(idIn(id, "(id)"), "value", { value });
  const isFixed = typeof value === "string";
  const rollback = op(
    "text",
    "saga '",
    isFixed ? value : outputOf(naming.id, "result"),
    "' failed and was rolled back",
  );
  return {
    steps: [
      groupOf(id, { rollback, timeout: spec.timeout_secs }),
      ...inTurn(isFixed ? entries : [naming, ...entries], id),
    ],
    value: entries.map((entry) => outputOf(entry.id, "result")),
  };
};

const LOWERINGS: Record<StepType, Lowering> = {
  agent,
  tool,
  condition,
  for_each: forEach,
  loop,
  verify,
  saga,
};

function collecting(
  spec: StepSpec,
  id: string,
  results: string,
  { path, locals }: Place,
  { texts }: Context,
): Step {
  const step = `${id}.(collect)`;
  const value = texts.value(spec.collect!, [...path, "collect"], { ...locals, results: variable(results) });
  const set = Object.fromEntries(
    Object.keys(spec.collect!).map((name) => [name, outputOf(step, "result", name)]),
  );
  return action(step, "value", { value }, { needs: [{ step: id }], set });
}

function lowerStep(spec: StepSpec, id: string, place: Place, context: Context): Piece {
  const { type, retry, output_key, collect } = spec;
  // A group has no attempts of its own, so a loop around it makes them.
  const isRetried = retry?.max !== undefined && (type === "for_each" || type === "loop" || type === "saga");
  const { steps, value } = LOWERINGS[type](spec, isRetried ? bodyOf(id) : id, place, context);
  const own = steps[0]!;
  const results = `${INTERNAL}results:${place.path.join(".")}`;
  const set = {
    ...own.set,
    ...(output_key && { [output_key]: value }),
    ...(collect && { [results]: value }),
  };
  Object.assign(own, { name: spec.id, set: Object.keys(set).length > 0 ? set : undefined });
  if (isRetried) {
    own.in = id;
    steps.unshift({
      ...groupOf(id, {
        repeat: { until: true, max: retry.max! + 1, retries: true, backoff: retry.backoff_secs },
      }),
      name: spec.id,
    });
  }
  const first = steps[0]!;
  const last = collect ? collecting(spec, id, results, place, context) : first;
  return { steps: collect ? [...steps, last] : steps, first, last, holds: value };
}

export function lowerSteps(list: StepSpec[], place: Place, context: Context): Step[] {
  return lowerList(list, place, context, (spec, id, own) => lowerStep(spec, id, own, context));
}
