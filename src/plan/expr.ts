import type { Expr, Json, Operator, OutputRef, Variable } from "./plan.js";
import { failure, quote, someOf } from "./refusal.js";

/** Strings are inserted as they are, everything else as compact JSON. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export type Operate = (op: Operator, args: Json[]) => Json;

export const joinOrChoose: Operate = (op, args) => {
  const texts = args.map(asText);
  if (op === "text") return texts.join("");
  const [value, ...choices] = texts as [string, ...string[]];
  if (choices.includes(value)) return value;
  throw failure(`${quote(value)} is not among an input's choices`, `pass one of ${someOf(choices)}`);
};

export const isRef = (expr: Expr | undefined): expr is OutputRef =>
  typeof expr === "object" && expr !== null && "step" in expr;

export const variable = (name: string, ...path: string[]): OutputRef => ({ step: "", path: [name, ...path] });

export const isVariable = (ref: OutputRef): boolean => ref.step === "";

/** Variables with this prefix steer the flow, and no author sees them. A step that sets one also offers it as an output. */
export const INTERNAL = "#";

/** What `read` does not find is left out of a map, and null anywhere else. */
export function evaluate(
  expr: Expr,
  read: (ref: OutputRef) => Json | undefined,
  operate = joinOrChoose,
): Json {
  if (typeof expr !== "object" || expr === null) return expr;
  const valueFor = (inner: Expr): Json => evaluate(inner, read, operate);
  if (Array.isArray(expr)) return expr.map(valueFor);
  if ("step" in expr) return read(expr) ?? null;
  // Only outside a task is a variable still in place.
  if ("var" in expr) return `{{${[`${expr.var}[]`, ...(expr.path ?? [])].join(".")}}}`;
  if ("op" in expr) return operate(expr.op, expr.args.map(valueFor));
  const entries = Object.entries(expr.map).map(([key, item]) => [
    key,
    isRef(item) ? read(item) : valueFor(item),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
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
  return (isVariable(ref) ? ref.path : [ref.step, ...ref.path]).join(".");
}

/** Text is joined. A choice is not checked, and a template stays as it was written. */
export const sketch: Operate = (op, args) => (op === "text" ? joinOrChoose(op, args) : args[0]!);

/** The expression with each output of another step left open, as `${step.field}`. */
export function outline(expr: Expr): Json {
  return evaluate(expr, (ref) => `\${${refName(ref)}}`, sketch);
}

export function leavesOf(expr: Expr): (OutputRef | Variable)[] {
  if (typeof expr !== "object" || expr === null) return [];
  if (Array.isArray(expr)) return expr.flatMap(leavesOf);
  if ("step" in expr || "var" in expr) return [expr];
  return leavesOf("op" in expr ? expr.args : Object.values(expr.map));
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

export function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
