import { ENVIRONMENT_DEFAULTS, STEP_DEFAULTS } from "../../formats/toml/schema.js";
import { outline, refName } from "../../plan/expr.js";
import { type Expr, isAction, isBranch, type Json, type Step } from "../../plan/plan.js";
import { conditionText } from "../../plan/written.js";

const LISTS = "needs scope locks acceptance protect tools skills artifacts command checks compensate".split(
  " ",
);
const TABLES = "env output_types outputs fallbacks".split(" ");

/** A planned step under the keys that a template would use. Nothing of it but its id is left out. */
export function fieldsOf(step: Step): Record<string, Expr | undefined> {
  const branch = step.needs?.find(isBranch);
  const placed = {
    included_by: step.in,
    needs: step.needs?.map((need) => need.step),
    when: branch && { map: { step: branch.step, status: branch.on! } },
    join: step.join,
    set: step.set && { map: step.set },
    exits: step.exits?.map((exit) => `${conditionText(exit.if)}: ${exit.error ?? "it ends"}`),
    if: step.if === undefined ? undefined : conditionText(step.if),
  };
  if (!isAction(step)) {
    const { outputs, fallbacks, repeat, each, variables, timeout, rollback } = step.do.group;
    const { give_up, ...limits } = repeat ?? {};
    const loop = repeat && {
      map: { ...limits, until: conditionText(repeat.until), ...(give_up && { give_up: give_up.error }) },
    };
    return {
      ...placed,
      outputs: outputs && { map: outputs },
      fallbacks: fallbacks && { map: fallbacks },
      loop,
      variables: variables && { map: variables },
      timeout_seconds: timeout,
      rollback,
      for_each: each && { map: { ...each } },
    };
  }
  const { id: _id, in: _in, needs: _needs, do: action, timeout, backoff, ...sameName } = step;
  return {
    ...sameName,
    ...placed,
    ...action.with,
    kind: action.kind,
    timeout_seconds: timeout,
    backoff_seconds: backoff,
  };
}

/** `exact` also spells out what reads alike: text that looks like a reference, and the choices a value must meet. */
function written(expr: Expr, exact: boolean): Json {
  if (typeof expr === "string") return exact ? expr.split("${").join("$${") : expr;
  if (typeof expr !== "object" || expr === null) return expr;
  if (Array.isArray(expr)) return expr.map((item) => written(item, exact));
  if ("step" in expr) return `\${${refName(expr)}}`;
  if ("var" in expr) return outline(expr);
  if ("map" in expr)
    return Object.fromEntries(Object.entries(expr.map).map(([key, item]) => [key, written(item, exact)]));
  const args = expr.args.map((arg) => written(arg, exact));
  if (expr.op === "text") return args.join("");
  if (expr.op !== "one_of") return exact ? { [expr.op]: args } : args[0]!;
  return exact ? `${args[0]} (one of ${args.slice(1).join(", ")})` : args[0]!;
}

/** A field as an author would write it, with its default filled in. Null stands for "not set". */
export function readable(field: string, value: Expr | undefined, exact = false): Json {
  if (value === undefined) {
    if (LISTS.includes(field)) return [];
    return TABLES.includes(field) ? {} : ((STEP_DEFAULTS[field] as Json | undefined) ?? null);
  }
  const shown = written(value, exact);
  return field === "environment" ? ({ ...ENVIRONMENT_DEFAULTS, ...(shown as object) } as Json) : shown;
}
