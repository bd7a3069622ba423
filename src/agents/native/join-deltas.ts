import type { TextStreamPart, ToolSet } from "ai";

type Part = TextStreamPart<ToolSet>;
type Delta = Extract<Part, { type: "text-delta" | "reasoning-delta" }>;

/** Joins a stream's tokens. The SDK keeps every part until the end, at a hundred times a token's size. */
export function joinDeltas(): TransformStream<Part, Part> {
  let held: Delta | undefined;
  const release = (controller: TransformStreamDefaultController<Part>): void => {
    if (held) controller.enqueue(held);
    held = undefined;
  };
  return new TransformStream({
    transform(part, controller) {
      // The call follows whole.
      if (part.type === "tool-input-delta") return;
      if (part.type === held?.type && part.id === held.id && !part.providerMetadata) {
        held.text += part.text;
        return;
      }
      release(controller);
      if (part.type === "text-delta" || part.type === "reasoning-delta") held = { ...part };
      else controller.enqueue(part);
    },
    flush: release,
  });
}
