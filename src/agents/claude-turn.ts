import type { Usage } from "../plan/usage.js";
import type { Thread } from "./agent.js";
import { ClaudeMeter } from "./claude-meter.js";
import { mentionsRefusal, parseCompletion } from "./completion.js";
import { SERVER } from "./coordination.js";
import { contentOf, type Fields, fieldsOf, listOf, numberOf, textOf, wordsOf } from "./events.js";
import { type Failure, isTransient, type Unavailable, unavailableUntil } from "./failure.js";
import type { Transcript } from "./transcript.js";
import type { Turn } from "./turn.js";

/** Claude Code retries a rejected key for three minutes. An expired login is renewed well before this. */
const MOST_UNAUTHORIZED_RETRIES = 3;

/** An error in the middle of a stream has one of these types, and no status. */
const TRANSIENT_TYPES: unknown[] = ["rate_limit_error", "overloaded_error", "api_error"];

const ADVICE: Record<string, string> = {
  error_max_budget_usd: "raise max_api_cost_usd, or split the step",
  error_max_turns: "raise the step's max_turns or --max-turns in the provider's args, or split the step",
  error_max_structured_output_retries: "check that the instructions agree with the step's output_types",
};

function failureOf(result: Fields): Failure {
  const subtype = textOf(result.subtype) ?? "an error";
  const errors = Array.isArray(result.errors) ? result.errors.map(wordsOf).join("; ") : undefined;
  return {
    message: textOf(result.result) ?? textOf(errors) ?? subtype,
    status: numberOf(result.api_error_status),
    advice: textOf(ADVICE[subtype]),
  };
}

function describeCall({ name, input }: Fields): string {
  const { command, pattern, file_path } = fieldsOf(input);
  return `${wordsOf(name)} ${textOf(command) ?? textOf(pattern) ?? textOf(file_path) ?? JSON.stringify(input)}`;
}

const hasVerdict = (text: string): boolean => parseCompletion(text) !== undefined || mentionsRefusal(text);

/** Reads Claude Code's `stream-json` events. */
export class ClaudeTurn implements Turn {
  readonly reply: Turn["reply"] = { text: "" };
  readonly dispensable = /"type":\s*"(user|tool_use)"/;
  ending?: Turn["ending"];
  retrying?: string;
  unavailable?: Unavailable;
  thread?: string;
  total?: Usage;
  context?: Thread["context"];
  /** The event in which the CLI gave up on a request. */
  #apiError: Fields = {};
  /** When a subscription's limit that has been reached ends. */
  #resetsAt?: number;
  readonly #meter: ClaudeMeter;
  #verdictSinceLastCall?: string;

  /** `inherited` is the total of the conversation that this turn forks. */
  constructor(
    private readonly transcript: Transcript,
    inherited?: Usage,
    private readonly isPlain = false,
  ) {
    this.#meter = new ClaudeMeter(inherited);
  }

  take(event: Fields): void {
    if (event.type === "assistant") this.#apiError = event.is_api_error_message ? event : {};
    if (event.type === "assistant") this.#onMessage(fieldsOf(event.message));
    else if (event.type === "user") this.#onToolResults(fieldsOf(event.message));
    else if (event.type === "result") this.#onResult(event);
    else if (event.subtype === "api_retry") this.#onRetry(event);
    else if (event.type === "rate_limit_event") this.#onLimit(fieldsOf(event.rate_limit_info));
    else if (event.subtype === "init") this.#onInit(event);
    else if (event.subtype === "compact_boundary") this.#onCompaction(fieldsOf(event.compact_metadata));
  }

  #onCompaction({ pre_tokens, post_tokens }: Fields): void {
    this.reply.compacted = { before: numberOf(pre_tokens) ?? 0, after: numberOf(post_tokens) ?? 0 };
  }

  #onInit({ model, claude_code_version, mcp_servers, session_id }: Fields): void {
    this.thread = textOf(session_id);
    this.reply.model = textOf(model);
    this.reply.cliVersion = textOf(claude_code_version);
    if (listOf(mcp_servers).some(({ name, status }) => name === SERVER && status === "failed")) {
      this.transcript.note(
        "warning",
        `the ${SERVER} server did not start, so the agent lacks its tools; check that \`horde mcp\` runs`,
      );
    }
  }

  #onLimit({ status, resetsAt }: Fields): void {
    this.#resetsAt = status === "rejected" ? numberOf(resetsAt) : undefined;
  }

  #onMessage(message: Fields): void {
    let said: string | undefined;
    for (const block of listOf(message.content)) {
      const text = textOf(block.text);
      if (block.type === "tool_use") {
        this.#verdictSinceLastCall = said = undefined;
        this.transcript.note("tool", describeCall(block));
      } else if (text) {
        said = text;
        if (hasVerdict(text)) this.#verdictSinceLastCall = text;
        this.transcript.say(text);
      }
    }
    // The CLI words its own errors as messages.
    if (this.ending || message.model === "<synthetic>") return;
    this.retrying = undefined;
    this.unavailable = undefined;
    this.#meter.count(message);
    this.reply.usage = this.#meter.usage;
    this.reply.model = textOf(message.model) ?? this.reply.model;
    this.reply.text = said ?? this.reply.text;
  }

  #onToolResults(message: Fields): void {
    for (const block of listOf(message.content)) {
      if (block.type !== "tool_result") continue;
      this.transcript.note(block.is_error ? "tool error" : "output", contentOf(block.content));
    }
  }

  #onRetry({ attempt, max_retries, error, error_status, retry_delay_ms }: Fields): void {
    this.unavailable = isTransient(numberOf(error_status))
      ? { retryAfterMs: numberOf(retry_delay_ms) }
      : undefined;
    this.retrying = [error_status, error].filter(Boolean).map(wordsOf).join(" ");
    this.transcript.note("retry", `${wordsOf(attempt)} of ${wordsOf(max_retries)}: ${this.retrying}`);
    if (error_status === 401 && (numberOf(attempt) ?? 0) >= MOST_UNAUTHORIZED_RETRIES) {
      this.ending ??= { message: "the provider rejected the credentials", status: 401 };
    }
  }

  #onResult(result: Fields): void {
    for (const { tool_name, tool_input } of listOf(result.permission_denials)) {
      this.transcript.note("denied", describeCall({ name: tool_name, input: tool_input }));
    }
    this.total = this.#meter.settle(result);
    this.reply.usage = this.#meter.usage;
    this.reply.turns = numberOf(result.num_turns);
    this.context = this.#meter.contextOf(result, this.reply.model) ?? this.context;
    const completed = result.is_error === false && result.subtype === "success";
    this.ending = completed ? "completed" : failureOf(result);
    if (completed) this.reply.text = this.#answerOf(result);
    else this.unavailable = this.#unavailableAfter(numberOf(result.api_error_status));
  }

  #unavailableAfter(status: number | undefined): Unavailable {
    const { error, api_error_type } = this.#apiError;
    const transient = status ? isTransient(status) : TRANSIENT_TYPES.includes(api_error_type);
    if (!transient || error === "billing_error") return undefined;
    // The CLI's last delay is the provider's Retry-After, if there was one.
    return this.#resetsAt ? unavailableUntil(this.#resetsAt) : (this.unavailable ?? {});
  }

  #answerOf(result: Fields): string {
    if (result.structured_output) return JSON.stringify(result.structured_output);
    // A model that answers in text is reminded of the output tool, and may reply to that with a mere remark.
    const last = textOf(result.result) ?? "";
    return this.isPlain || hasVerdict(last) ? last : (this.#verdictSinceLastCall ?? last);
  }
}
