import { asText, isRef, leavesOf, outline } from "../plan/expr.js";
import { filledScopeFault, normalizePath } from "../plan/paths.js";
import type { ActionStep, Expr } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding } from "./diagnostic.js";

function faultIn(part: Expr, path: string): string | undefined {
  if (leavesOf(part).some(isRef)) return "holds another step's output";
  return typeof part === "string" ? filledScopeFault(path) : undefined;
}

/** A scope with its inputs filled in. What an item decides is checked when the item is known. */
export function filledScope(
  parts: Expr[],
  report: (index: number, finding: Finding) => void,
): Pick<ActionStep, "scope" | "scopeFrom"> {
  const paths = parts.map((part) => asText(outline(part)));
  parts.forEach((part, index) => {
    const fault = faultIn(part, paths[index]!);
    const hint = "a scope takes inputs and the items of a for_each, and must be a path inside the repository";
    if (fault)
      report(index, { code: "invalid-value", message: `the scope ${quote(paths[index]!)} ${fault}`, hint });
  });
  const scope = paths.map(normalizePath);
  return parts.every((part) => typeof part === "string") ? { scope } : { scope, scopeFrom: parts };
}
