import { mentionsRefusal, parseCompletion } from "../agents/completion.js";
import { shortened } from "../agents/failure.js";
import type { Action } from "../plan/action.js";
import { asText } from "../plan/expr.js";
import { declaredOutputs } from "./output-types.js";
import type { Draft } from "./report.js";

/** Judges an agent's last message. Where a verdict is asked for, no verdict is never a pass. */
export function judgeReply(reply: string, { acceptance, output_types }: Action): Draft {
  const completion = parseCompletion(reply);
  const accepted = completion?.accepted;
  const text = reply.trim();
  if (!completion || accepted === undefined) {
    const result = { result: typeof completion?.result === "string" ? completion.result : text };
    if (!acceptance && !output_types && !mentionsRefusal(reply)) return { result };
    const error =
      'the agent gave no verdict: its reply must end with a JSON object that has "result" and "accepted"';
    return { result, error, ...(mentionsRefusal(reply) && { rejected: true }) };
  }
  const { outputs, error } = declaredOutputs(completion, output_types);
  const account = asText(completion.result ?? "");
  const result = { result: account, ...outputs };
  if (accepted === false)
    return {
      result,
      rejected: true,
      error: `the agent did not accept the work: ${shortened(account) || "it gave no reason"}`,
    };
  if (accepted !== true)
    return {
      result,
      error: `the agent gave no verdict: "accepted" must be true or false, not ${shortened(JSON.stringify(accepted))}`,
    };
  return { result, error };
}
