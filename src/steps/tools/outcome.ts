import { isDeepStrictEqual } from "node:util";
import type { ToolAction } from "../../plan/action.js";
import { reach } from "../../plan/expr.js";
import type { Json } from "../../plan/plan.js";
import { exactJson } from "../exact-json.js";

export interface ToolOutcome {
  content: string;
  data?: Json;
  /** Set unless it succeeded. */
  error?: string;
}

/** Its data, else its content as JSON, else that as text. */
export function resultOf({ data, content }: ToolOutcome): Json {
  const value = data ?? exactJson(content);
  return value === undefined ? content : value;
}

const isTruthy = (value: Json): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);

function fits(outcome: ToolOutcome, expect: NonNullable<ToolAction["expect"]>): boolean {
  if (expect.pointer === undefined) return true;
  const keys = expect.pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const value = reach(resultOf(outcome), keys);
  if (value === undefined) return false;
  if (expect.equals !== undefined) return isDeepStrictEqual(value, expect.equals);
  return isTruthy(value) === (expect.truthy ?? true);
}

/** The result of a call that is a test. A tool that failed has not passed, whatever it printed. */
export function testResult(outcome: ToolOutcome, expect: NonNullable<ToolAction["expect"]>): Json {
  const passed = outcome.error === undefined && fits(outcome, expect);
  return { passed, output: resultOf(outcome), ...(outcome.error !== undefined && { error: outcome.error }) };
}
