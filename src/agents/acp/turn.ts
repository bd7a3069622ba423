import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Usage } from "../../plan/usage.js";
import { fieldsOf, numberOf } from "../events.js";
import type { Transcript } from "../transcript.js";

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
  usage?: Usage;
  #chunks = "";
  #messageId?: string | null;
  readonly #calls = new Map<string, ToolCallUpdate>();

  constructor(
    private readonly transcript: Transcript,
    private readonly recordUsage: (total?: Usage) => void,
  ) {}

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.messageId && update.messageId !== this.#messageId) this.endMessage();
        this.#messageId = update.messageId ?? this.#messageId;
        if (update.content.type === "text") this.#chunks += update.content.text;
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

  /** All that is known of a call: an update has only the fields that changed. */
  callOf(update: ToolCallUpdate): ToolCallUpdate {
    const known = this.#calls.get(update.toolCallId);
    const changed = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...known, ...Object.fromEntries(changed), toolCallId: update.toolCallId };
    this.#calls.set(call.toolCallId, call);
    if (!known) {
      this.endMessage();
      this.transcript.note("tool", describeCall(call));
    }
    return call;
  }

  /** A message is logged whole, because a secret may span its chunks. */
  endMessage(): void {
    if (this.#chunks.trim()) {
      this.text = this.#chunks;
      this.transcript.say(this.text);
    }
    this.#chunks = "";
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
