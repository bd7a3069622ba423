/** Conditions. What rests on inputs alone is decided here, by Python's rules. */
import { parseCondition, unknownName } from "../../compiler/condition.js";
import type { Finding, KeyPath, Report } from "../../compiler/diagnostic.js";
import type { Open } from "../../compiler/unit.js";
import { leavesOf } from "../../plan/expr.js";
import { suggest } from "../../plan/nearest.js";
import type { Expr, OutputRef } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { all, any, op } from "../yaml/lowering.js";
import type { Inputs } from "./inputs.js";
import type { StepSpec } from "./pipeline.js";

const CONSTANTS: Record<string, Expr> = { True: true, False: false, None: null };
const EXAMPLES = {
  1: "compare inputs with text in quotes, as in inputs.level == 'high' or inputs.level == 'top'",
  2: "compare inputs.NAME or steps.ID.verdict with text in quotes",
};

export interface ConditionContext {
  version: 1 | 2;
  inputs: Inputs;
  steps: Map<string, StepSpec>;
  report: Report;
}

const isKnown = (expr: Expr): boolean => leavesOf(expr).length === 0;
const truthOf = (expr: Expr): Expr =>
  isKnown(expr) ? (Array.isArray(expr) ? expr.length > 0 : Boolean(expr)) : expr;
const equal = (a: Expr, b: Expr): boolean => JSON.stringify(a) === JSON.stringify(b);

/** A step's verdict stands in the result as a reference to the step by its own id. */
export function readCondition(source: string | boolean, path: KeyPath, context: ConditionContext): Expr {
  if (typeof source === "boolean") return source;
  const { version, inputs, steps, report } = context;
  const refuse = (message: string, hint: string): null => {
    report({ path }, { code: "invalid-value", message, hint });
    return null;
  };
  const resolve = (name: string): { input: string } | OutputRef | Finding => {
    if (Object.hasOwn(CONSTANTS, name) || /^inputs\.[^.]+$/.test(name)) return { input: name };
    const [, id] = /^steps\.(.+)\.verdict$/.exec(name) ?? [];
    if (id === undefined) return unknownName(name, Object.keys(CONSTANTS));
    if (version === 1)
      return {
        code: "bad-reference",
        message: "in version 1 a condition sees only inputs",
        hint: "use check and routes",
      };
    if (steps.get(id)?.verdict) return { step: id, path: ["verdict"] };
    const hint = steps.has(id)
      ? "give it one, as in verdict: [ACCEPT, REJECT]"
      : () => suggest(id, steps.keys(), "check its id");
    return {
      code: "bad-reference",
      message: steps.has(id) ? `${quote(id)} has no verdict` : `there is no step ${quote(id)}`,
      hint,
    };
  };

  const checkVerdicts = (ref: Expr, other: Expr): void => {
    const [leaf] = leavesOf(ref) as OutputRef[];
    const values = leaf && !Array.isArray(ref) ? steps.get(leaf.step)!.verdict!.values : undefined;
    for (const value of [other].flat()) {
      if (values && typeof value === "string" && !values.includes(value) && !inputs.has(value))
        refuse(
          `the verdict of ${quote(leaf!.step)} is never ${quote(value)}`,
          suggest(value, values, `it is one of ${values.join(", ")}`),
        );
    }
  };

  const compare = (name: string, a: Expr, b: Expr): Expr => {
    const isEquality = name === "eq" || name === "ne";
    if (!isEquality && name !== "in" && name !== "not_in")
      return refuse("a condition cannot compare by order", "use ==, !=, in or not in");
    if (isEquality || Array.isArray(b)) {
      checkVerdicts(a, b);
      if (isEquality) checkVerdicts(b, a);
    }
    if (!isKnown([a, b])) return op(name as "eq", a, b);
    if (isEquality && typeof a !== typeof b && [a, b].some((side) => typeof side === "string"))
      report(
        { path },
        {
          severity: "warning",
          code: "invalid-value",
          message: "inputs are text, and text never equals a number, a boolean or None",
          hint: "put the value in quotes",
        },
      );
    if (!isEquality && !Array.isArray(b) && (typeof a !== "string" || typeof b !== "string"))
      return refuse("`in` needs text on both sides, or a list on its right", "put the value in quotes");
    const holds = isEquality
      ? equal(a, b)
      : Array.isArray(b)
        ? b.some((item) => equal(a, item))
        : (b as string).includes(a as string);
    return holds === (name === "eq" || name === "in");
  };

  const fold = (open: Open): Expr => {
    if (typeof open !== "object" || open === null) return open;
    if (Array.isArray(open))
      return version === 2
        ? open.map(fold)
        : (refuse("version 1 has no lists in a condition", "join comparisons with or") ?? []);
    if ("value" in open) {
      if (!("input" in open.value)) return op("or_null", open.value as OutputRef);
      const { input } = open.value;
      return Object.hasOwn(CONSTANTS, input)
        ? CONSTANTS[input]!
        : inputs.read(input.slice("inputs.".length), { path });
    }
    const { op: name, args: parts } = open as Extract<Open, { op: string }>;
    const args = parts.map(fold);
    if (name === "not") return isKnown(args) ? !truthOf(args[0]!) : op("not", ...args);
    if (name !== "and" && name !== "or") return compare(name, args[0]!, args[1]!);
    // Python gives one of the operands, so that `(inputs.a or 'x') == 'x'` works.
    if (isKnown(args)) return args.find((arg) => truthOf(arg) === (name === "or")) ?? args.at(-1)!;
    return (name === "and" ? all : any)(...args.map(truthOf));
  };

  const bare = source.replace(/^\s*\{\{(.*)\}\}\s*$/s, "$1");
  const reportSyntax: Parameters<typeof parseCondition>[2] = (fragment, finding) => {
    // The parser's own examples name steps in ways that these files do not allow.
    const isForeign =
      typeof finding.hint === "string" && finding.hint.includes(version === 1 ? "steps." : "FIELD");
    report({ path, fragment }, isForeign ? { ...finding, hint: EXAMPLES[version] } : finding);
  };
  return truthOf(fold(parseCondition(bare, resolve, reportSyntax)));
}
