import { asText } from "../../plan/expr.js";
import type { Json } from "../../plan/plan.js";
import { messageOf, quote } from "../../plan/refusal.js";
import type { CodeTool } from "../../plan/tools.js";
import { toolNamed } from "../../settings/tools.js";
import type { Attempt } from "../context.js";
import type { Draft } from "../report.js";
import { runCodeTool } from "./code-tools.js";
import { callMcpTool } from "./mcp-call.js";
import { resultOf, type ToolOutcome, testResult } from "./outcome.js";
import { runToolProgram } from "./program.js";

async function call(attempt: Attempt, cwd: string, key: string): Promise<ToolOutcome> {
  const { task, action } = attempt;
  const { tool, args = {}, starts } = action;
  if (starts !== undefined) {
    const run_id = await task.startWorkflow(asText(args.workflow ?? starts), args.input ?? {});
    return { content: "", data: { run_id } };
  }
  const env = { HORDE_IDEMPOTENCY_KEY: key };
  const { command: argv, isServer } = toolNamed(task.settings, tool!) ?? {};
  if (!argv) return runCodeTool(tool as CodeTool, { attempt, cwd, env });
  if (isServer) return callMcpTool(attempt, { argv, cwd, env });
  return runToolProgram(attempt, { argv, cwd, env, input: `${JSON.stringify(args)}\n` });
}

async function outcomeOf(attempt: Attempt, cwd: string, key: string): Promise<ToolOutcome> {
  const outcome = await call(attempt, cwd, key).catch(
    (error): ToolOutcome => ({ content: "", error: `${attempt.action.tool}: ${messageOf(error)}` }),
  );
  return attempt.runner.masker.json(outcome);
}

export async function runTool(attempt: Attempt, cwd: string): Promise<Draft> {
  const { task, action, attempts, runner, step } = attempt;
  const { tool, idempotency_key: given, expect, starts } = action;
  // A step succeeds twice only if it was undone in between, and the second call must then count.
  const round = attempts.filter(({ state }) => state === "succeeded").length;
  const key = given || `wf:${task.task}:${step.id}:${round}`;
  attempt.startClock();
  let outcome: ToolOutcome | undefined;
  if (given || starts !== undefined) {
    const { value, isKnown } = await task.once(
      ["tool", task.origin, tool!, key],
      attempt.signal,
      async () => {
        outcome = await outcomeOf(attempt, cwd, key);
        return outcome.error === undefined ? (outcome as unknown as Json) : undefined;
      },
    );
    if (isKnown)
      runner.log(`[horde] ${tool} was not called: it has succeeded with the key ${quote(key)} before`);
    outcome ??= (value as ToolOutcome | undefined) ?? {
      content: "",
      error: attempt.timedOut() ?? "it was stopped",
    };
  } else outcome = await outcomeOf(attempt, cwd, key);
  if (expect) return { result: { result: testResult(outcome, expect) } };
  return { result: { result: resultOf(outcome) }, error: outcome.error };
}
