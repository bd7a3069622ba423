import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Usage } from "../../plan/usage.js";
import { OUTPUT_LIMIT, OVER_LIMIT } from "../../process/capture.js";
import { fieldsOf, numberOf } from "../events.js";
import type { Transcript } from "../transcript.js";
import { Calls } from "./calls.js";

export const describeCall = ({ title, name, kind }: ToolCallUpdate): string =>
  title ?? name ?? kind ?? "a tool call";

function outputOf({ content }: ToolCallUpdate): string {
  return (content ?? [])
    .flatMap((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : []))
    .join("\n");
}

/** Reads the updates of one prompt. */
export class AcpTurn {
  /** The last message that has ended. */
  text = "";
  /** That message passed the output limit, and `text` is empty. */
  isTooLong = false;
  usage?: Usage;
  #chunks = "";
  #length = 0;
  #messageId?: string | null;
  readonly #calls = new Calls();

  constructor(
    private readonly transcript: Transcript,
    private readonly recordUsage: (total?: Usage) => void,
  ) {}

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.messageId && update.messageId !== this.#messageId) this.endMessage();
        this.#messageId = update.messageId ?? this.#messageId;
        if (update.content.type === "text") this.#addChunk(update.content.text);
        break;
      case "tool_call":
      case "tool_call_update": {
        const call = this.callOf(update);
        if (update.status === "completed") this.transcript.note("output", outputOf(call));
        if (update.status === "failed")
          this.transcript.note("tool error", outputOf(call) || describeCall(call));
        break;
      }
      case "usage_update":
        if (update.cost?.currency === "USD") this.#addUsage({ cost_usd: update.cost.amount });
        break;
    }
  }

  /** All that is known of a call. */
  callOf(update: ToolCallUpdate): ToolCallUpdate {
    const isNew = !this.#calls.has(update.toolCallId);
    const call = this.#calls.update(update);
    if (isNew) {
      this.endMessage();
      this.transcript.note("tool", describeCall(call));
    }
    return call;
  }

  /** A message is logged whole, because a secret may span its chunks. */
  endMessage(): void {
    const isTooLong = this.#length > OUTPUT_LIMIT;
    if (isTooLong || this.#chunks.trim()) {
      [this.text, this.isTooLong] = [this.#chunks, isTooLong];
      this.transcript.say(
        isTooLong ? `[horde] a message of ${OVER_LIMIT} is only in the events file` : this.text,
      );
    }
    [this.#chunks, this.#length] = ["", 0];
  }

  #addChunk(text: string): void {
    this.#length += Buffer.byteLength(text);
    this.#chunks = this.#length > OUTPUT_LIMIT ? "" : this.#chunks + text;
  }

  /** Token counts are not yet a stable part of the protocol. */
  takeTokens(report: unknown): void {
    const { inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens, totalTokens } = fieldsOf(report);
    const [input, output, read] = [inputTokens, outputTokens, cachedReadTokens].map(numberOf);
    if (input === undefined || output === undefined) return;
    // Agents differ on whether the input includes the cache. Their total tells.
    const withCache = input + (read ?? 0) + (numberOf(cachedWriteTokens) ?? 0);
    const input_tokens = withCache + output <= Number(totalTokens) ? withCache : input;
    this.#addUsage({ input_tokens, output_tokens: output, cached_tokens: read });
  }

  #addUsage(part: Usage): void {
    this.usage = { ...this.usage, ...part };
    this.recordUsage(this.usage);
  }
}
