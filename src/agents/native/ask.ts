import type { AssistantModelMessage, LanguageModelUsage, ModelMessage, StepResult, ToolSet } from "ai";
import type { Usage } from "../../plan/usage.js";
import type { AgentRequest } from "../agent.js";
import { fieldsOf, numberOf } from "../events.js";
import type { Model } from "./connect.js";
import { joinDeltas } from "./join-deltas.js";
import { CutOff } from "./provider-error.js";
import { type Call, isObject, type Offer } from "./tool.js";

const DEFAULT_MAX_TOKENS = 8192;

const SYSTEM = `You carry out one step of a workflow in a git worktree, with no person watching.
Use the tools; paths are relative to the worktree. A call that is refused changes nothing: read its error and go on another way.
When the step is done, or cannot be done, call complete_step by itself. Its arguments are the JSON object that the task asks you to end with.`;

const PLAIN_SYSTEM =
  "No person is watching. Paths in tool calls are relative to your working directory. Your last message is your result.";

/** Anthropic caches a conversation only up to a marked message. */
const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** One response of the model. */
export interface Answer {
  text: string;
  calls: Call[];
  /** As the next request must repeat it, reasoning included. */
  messages: ModelMessage[];
  /** It reached `max_tokens`. */
  truncated: boolean;
  usage: Usage;
  model: string;
}

function usageOf({ inputTokens, outputTokens, inputTokenDetails, raw }: LanguageModelUsage): Usage {
  return {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cached_tokens: inputTokenDetails.cacheReadTokens,
    cost_usd: numberOf(raw?.cost) ?? numberOf(raw?.cost_usd),
  };
}

/** Providers reject a history in which a call's arguments are not an object. */
function repeatable(message: AssistantModelMessage): ModelMessage {
  if (typeof message.content === "string") return message;
  const content = message.content.map((part) =>
    part.type === "tool-call" && !isObject(part.input) ? { ...part, input: {} } : part,
  );
  return { ...message, content };
}

function answerOf({ text, toolCalls, response, finishReason, usage }: StepResult<ToolSet>): Answer {
  return {
    text,
    calls: toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
    // The SDK adds its own results for malformed calls, and ours say more.
    messages: response.messages.filter((message) => message.role === "assistant").map(repeatable),
    truncated: finishReason === "length",
    usage: usageOf(usage),
    model: response.modelId,
  };
}

/** Makes exactly one request. The SDK neither retries it nor runs a tool. */
export async function ask(
  { executor, signal, plain }: AgentRequest,
  model: Model,
  messages: ModelMessage[],
  offers: Offer[],
): Promise<Answer> {
  const { generateText, jsonSchema, streamText } = await import("ai");
  // Else it prints them to stdout, where results go.
  globalThis.AI_SDK_LOG_WARNINGS ??= false;
  const options = {
    model,
    system: plain ? PLAIN_SYSTEM : SYSTEM,
    messages: messages.with(-1, { ...messages.at(-1)!, providerOptions: CACHE_MARK }),
    tools: Object.fromEntries(
      offers.map(({ name, description, inputSchema }) => [
        name,
        { description, inputSchema: jsonSchema(inputSchema) },
      ]),
    ) as ToolSet,
    maxOutputTokens: (executor.max_tokens ?? DEFAULT_MAX_TOKENS) || undefined,
    maxRetries: 0,
    abortSignal: signal,
  };
  if (!executor.stream) return answerOf((await generateText(options)).steps[0]!);

  const stream = streamText({ ...options, experimental_transform: joinDeltas, onError() {} });
  for await (const part of stream.fullStream) {
    if (part.type !== "error") continue;
    // This is how the SDK's OpenAI provider reports a stream with no end.
    const { name, message } = fieldsOf(part.error);
    throw name === "AI_InvalidResponseDataError" ? new CutOff(String(message)) : part.error;
  }
  const [step] = await stream.steps;
  if (step?.rawFinishReason === undefined) throw new CutOff("the stream ended before the reply did");
  return answerOf(step);
}
