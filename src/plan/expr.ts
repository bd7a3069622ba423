import type { Expr, Json, OutputRef, Variable } from "./plan.js";
import { quote, Refusal, someOf } from "./refusal.js";

/** Strings are inserted as they are, everything else as compact JSON. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function oneOf(value: string, choices: string[]): string {
  if (choices.includes(value)) return value;
  throw new Refusal(
    `${quote(value)} is not among an input's choices`,
    `pass one of ${someOf(choices)}`,
    "failed",
  );
}

export function evaluate(expr: Expr, read: (ref: OutputRef) => Json, choose = oneOf): Json {
  if (typeof expr !== "object" || expr === null) return expr;
  if (Array.isArray(expr)) return expr.map((item) => evaluate(item, read, choose));
  if ("step" in expr) return read(expr);
  // Only outside a task is a variable still in place.
  if ("var" in expr) return `{{${[`${expr.var}[]`, ...(expr.path ?? [])].join(".")}}}`;
  if ("op" in expr) {
    const texts = expr.args.map((arg) => asText(evaluate(arg, read, choose)));
    return expr.op === "text" ? texts.join("") : choose(texts[0]!, texts.slice(1));
  }
  return Object.fromEntries(
    Object.entries(expr.map).map(([key, item]) => [key, evaluate(item, read, choose)]),
  );
}

/** The value at `path`, or undefined. Inherited properties are not data. */
export function reach(value: Json | undefined, path: readonly string[]): Json | undefined {
  let current = value;
  for (const key of path) {
    if (typeof current !== "object" || current === null) return undefined;
    if (!Object.prototype.propertyIsEnumerable.call(current, key)) return undefined;
    current = (current as Record<string, Json>)[key];
  }
  return current;
}

export function refName(ref: OutputRef): string {
  return [ref.step, ...ref.path].join(".");
}

/** The expression with each output of another step left open, as `${step.field}`. */
export function outline(expr: Expr): Json {
  return evaluate(
    expr,
    (ref) => `\${${refName(ref)}}`,
    (value) => value,
  );
}

/** The expression with each reference and variable replaced. */
export function rewrite(expr: Expr, change: (leaf: OutputRef | Variable) => Expr): Expr {
  if (typeof expr !== "object" || expr === null) return expr;
  if (Array.isArray(expr)) return expr.map((item) => rewrite(item, change));
  if ("step" in expr || "var" in expr) return change(expr);
  if ("op" in expr) return { op: expr.op, args: expr.args.map((arg) => rewrite(arg, change)) };
  return {
    map: Object.fromEntries(Object.entries(expr.map).map(([key, item]) => [key, rewrite(item, change)])),
  };
}

export function literalOf(value: Json): Expr {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(literalOf);
  return { map: Object.fromEntries(Object.entries(value).map(([key, item]) => [key, literalOf(item)])) };
}
