import { canonicalJson } from "./canonical.js";
import { asText, evaluate } from "./expr.js";
import type { Expr, Json, OutputRef } from "./plan.js";

/** Undefined stands for an output that is absent, as all of a skipped step's are. */
export type Lookup = (ref: OutputRef) => Json | undefined;

const NUMBER = /^-?\d+(\.\d+)?([eE][-+]?\d+)?$/;

/** Inputs and results are text, so text that spells a number or a boolean is compared as one. */
function like(value: Json, other: Json): Json {
  if (typeof value !== "string") return value;
  if (typeof other === "number" && NUMBER.test(value.trim())) return Number(value);
  return typeof other === "boolean" && /^(true|false)$/.test(value.trim()) ? value.trim() === "true" : value;
}

const equal = (a: Json, b: Json): boolean => canonicalJson(like(a, b)) === canonicalJson(like(b, a));

function contains(whole: Json, part: Json): boolean {
  if (Array.isArray(whole)) return whole.some((item) => equal(item, part));
  if (typeof whole === "string") return whole.includes(asText(part));
  return typeof whole === "object" && whole !== null && Object.hasOwn(whole, asText(part));
}

/** NaN, which fails every test, unless both are numbers or both are other text. */
function order(a: Json, b: Json): number {
  const [x, y] = [like(a, 0), like(b, 0)];
  if (typeof x === "number" && typeof y === "number") return x - y;
  return typeof x === "string" && typeof y === "string" ? Number(x > y) - Number(x < y) : Number.NaN;
}

const COMPARISONS: Record<string, (a: Json, b: Json) => boolean> = {
  eq: equal,
  ne: (a, b) => !equal(a, b),
  lt: (a, b) => order(a, b) < 0,
  le: (a, b) => order(a, b) <= 0,
  gt: (a, b) => order(a, b) > 0,
  ge: (a, b) => order(a, b) >= 0,
  in: (a, b) => contains(b, a),
  not_in: (a, b) => !contains(b, a),
};

export function operandOf(expr: Expr, lookup: Lookup): Json | undefined {
  if (typeof expr !== "object" || expr === null) return expr;
  if (Array.isArray(expr))
    return expr.map((item) => operandOf(item, lookup)).filter((item) => item !== undefined);
  if ("step" in expr) return lookup(expr);
  if (!("op" in expr) || expr.op === "text" || expr.op === "one_of")
    return evaluate(expr, (ref) => lookup(ref) ?? "");
  if (expr.op === "or_null") return operandOf(expr.args[0]!, lookup) ?? null;
  if (expr.op === "add")
    return expr.args.reduce<number>((sum, arg) => sum + Number(operandOf(arg, lookup) ?? 0), 0);
  if (expr.op === "case") {
    let at = 0;
    while (at < expr.args.length - 1 && !holds(expr.args[at]!, lookup)) at += 2;
    return operandOf(expr.args[Math.min(at + 1, expr.args.length - 1)]!, lookup);
  }
  if (expr.op === "and") return expr.args.every((arg) => holds(arg, lookup));
  if (expr.op === "or") return expr.args.some((arg) => holds(arg, lookup));
  if (expr.op === "not") return !holds(expr.args[0]!, lookup);
  const [a, b] = expr.args.map((arg) => operandOf(arg, lookup));
  return a !== undefined && b !== undefined && COMPARISONS[expr.op]!(a, b);
}

/** A value by itself holds unless it is absent, false, null, zero or empty. */
export function holds(expr: Expr, lookup: Lookup): boolean {
  const value = operandOf(expr, lookup);
  if (typeof value === "object" && value !== null) return Object.keys(value).length > 0;
  return Boolean(value) && value !== "false" && value !== "0";
}
