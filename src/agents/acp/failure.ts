import type { AuthMethod, StopReason } from "@agentclientprotocol/sdk";
import type { Exit } from "../../process/runner.js";
import type { Executor } from "../../settings/executor.js";
import type { AgentReply } from "../agent.js";
import { fieldsOf, numberOf, textOf } from "../events.js";
import { describeExit, describeFailure } from "../failure.js";

const AUTH_REQUIRED = -32000;
/** The protocol has no code for a rate limit, so only an agent that passes on the HTTP status tells of one. */
const RATE_LIMITED = 429;

const STOPS: Partial<Record<StopReason, string>> = {
  max_tokens: "raise its token limit, or split the step",
  max_turn_requests: "raise its limit on requests, or split the step",
  refusal: "reword the step's instructions",
};

/** Horde ends the dialogue. The message continues a sentence that starts with the program's name. */
export class Halt extends Error {}

export function haltFor(reason: StopReason): Halt {
  return new Halt(`ended its turn with ${reason}; ${STOPS[reason] ?? "`horde logs` has the transcript"}`);
}

function signInAdvice({ program, api_key_env }: Executor, methods: AuthMethod[]): string {
  if (api_key_env) return `check the key in ${api_key_env}, and that ${program} reads that variable`;
  const ways = methods.length > 0 ? ` (${methods.map(({ name }) => name).join(", ")})` : "";
  return `run ${program} yourself and sign in${ways}, or name its key's variable in the provider's api_key_env`;
}

/** Why a dialogue failed, and what to do next. */
export function failureOf(
  thrown: unknown,
  executor: Executor,
  methods: AuthMethod[] | undefined,
  exit: Exit,
): Pick<AgentReply, "error" | "unavailable"> {
  const { program = "" } = executor;
  if (thrown instanceof Halt) return { error: `${program} ${thrown.message}` };
  const { code, message, data } = fieldsOf(thrown);
  if (numberOf(code) === undefined) {
    const ended = describeExit(program, exit.fault ?? "exited without finishing its turn", exit);
    const mute = methods === undefined && exit.code !== null;
    return { error: mute ? `${ended}; check that the provider's args start it in ACP mode` : ended };
  }
  const signIn = signInAdvice(executor, methods ?? []);
  const failure = {
    message: [textOf(message), data && (textOf(data) ?? JSON.stringify(data))].filter(Boolean).join(": "),
    status: code === RATE_LIMITED ? code : undefined,
    advice: code === AUTH_REQUIRED ? signIn : undefined,
  };
  return { error: describeFailure(program, failure, signIn), unavailable: failure.status ? {} : undefined };
}
