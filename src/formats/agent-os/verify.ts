/** A `verify` step: its checks run in turn, and none of them fails it. */
import { literalOf } from "../../plan/expr.js";
import type { Json } from "../../plan/plan.js";
import { all, any, given, hasStatus, op, outputOf } from "../yaml/lowering.js";
import { agentCall, toolCall } from "./calls.js";
import { idIn } from "./lists.js";
import { action, attemptsOf, groupOf, inTurn, type Lowering } from "./parts.js";
import type { Check } from "./workflow.js";

/** An agent's check must say `passed`, whatever else its schema asks for. */
function withVerdict(schema: Record<string, Json> = {}): Record<string, Json> {
  const { properties = {}, required = [] } = schema as { properties?: object; required?: string[] };
  if (!Array.isArray(required)) return schema;
  return {
    type: "object",
    ...schema,
    properties: { passed: { type: "boolean" }, ...properties },
    required: [...new Set([...required, "passed"])],
  };
}

export const verify: Lowering = (spec, id, { path, locals }, context) => {
  const written: Check[] = spec.checks ?? [
    { type: "tool", tool: spec.tool, args: spec.args, expect: spec.expect },
  ];
  const checks = written.map((check, index) => {
    const [own, at] = [idIn(id, String(index + 1)), spec.checks ? [...path, "checks", index] : path];
    const { expect, type } = check;
    if (expect?.equals !== undefined && expect.truthy !== undefined)
      context.report(
        { path: [...at, "expect", "truthy"], key: true },
        {
          code: "misplaced-key",
          message: "beside equals, truthy would be ignored",
          hint: "keep one of them",
        },
      );
    const values =
      type === "agent"
        ? agentCall({ ...check, output_schema: withVerdict(check.output_schema) }, at, locals, context)
        : {
            ...toolCall(check, at, locals, context),
            expect: literalOf(expect ? { pointer: "", ...expect } : {}),
          };
    const step = action(own, type!, values, {
      name: `${spec.id}.${index + 1}`,
      tolerate: true,
      ...attemptsOf(spec),
    });
    const passed = all(hasStatus(own, "succeeded"), op("eq", outputOf(own, "result", "passed"), true));
    const told =
      type === "agent"
        ? { template: check.template, output: outputOf(own, "result"), error: outputOf(own, "error") }
        : {
            tool: check.tool,
            output: outputOf(own, "result", "output"),
            error: op(
              "case",
              hasStatus(own, "failed"),
              outputOf(own, "error"),
              outputOf(own, "result", "error"),
            ),
          };
    return { step, passed, entry: { map: given({ type, name: check.name, passed, ...told }) } };
  });
  const passed = (spec.require === "any" ? any : all)(...checks.map((check) => check.passed));
  return {
    steps: [
      groupOf(id, { timeout: spec.timeout_secs }),
      ...inTurn(
        checks.map(({ step }) => step),
        id,
      ),
    ],
    value: { map: { passed, checks: checks.map(({ entry }) => entry) } },
  };
};
