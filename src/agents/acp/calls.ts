import type { ToolCallUpdate } from "@agentclientprotocol/sdk";

const MOST_CHARACTERS = 2 ** 20;

/** What is known of the latest tool calls, in bounded memory. An update has only the fields that changed. */
export class Calls {
  readonly #known = new Map<string, { call: ToolCallUpdate; size: number }>();
  #size = 0;

  has(id: string): boolean {
    return this.#known.has(id);
  }

  /** Returns the whole call. */
  update(update: ToolCallUpdate): ToolCallUpdate {
    const { toolCallId } = update;
    const changed = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...this.#known.get(toolCallId)?.call, ...Object.fromEntries(changed), toolCallId };
    const hasEnded = call.status === "completed" || call.status === "failed";
    this.#keep({ ...call, rawInput: undefined, rawOutput: undefined, ...(hasEnded && { content: null }) });
    return call;
  }

  #keep(call: ToolCallUpdate): void {
    this.#forget(call.toolCallId);
    // Half goes at a time: a Map is slow to find its first key after many single deletions.
    if (this.#size > MOST_CHARACTERS)
      for (const id of this.#known.keys()) if (this.#size > MOST_CHARACTERS / 2) this.#forget(id);
    const size = JSON.stringify(call).length;
    this.#known.set(call.toolCallId, { call, size });
    this.#size += size;
  }

  #forget(id: string): void {
    this.#size -= this.#known.get(id)?.size ?? 0;
    this.#known.delete(id);
  }
}
