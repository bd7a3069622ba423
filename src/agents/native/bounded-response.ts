import { Refusal } from "../../plan/refusal.js";
import { OUTPUT_LIMIT } from "../../process/capture.js";

/** A stream wraps every token in an event of its own. */
const STREAM_LIMIT = 4 * OUTPUT_LIMIT;
/** The SDK needs memory for each event, however small. This is room for more than 128,000 tokens. */
const MOST_LINES = 400_000;

const tooLarge = (what: string, limit: string): Refusal =>
  new Refusal(
    `${what} has more than ${limit}`,
    "check the provider's base_url, and bound its replies with max_tokens",
  );

/** The response, with a body that fails once it is too large. The SDK holds all of it in memory. */
export function bounded(response: Response, streams: boolean): Response {
  if (!response.body) return response;
  const limit = streams && response.ok ? STREAM_LIMIT : OUTPUT_LIMIT;
  let [size, lineSize, lines] = [0, 0, 0];
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      lineSize = chunk.includes(10) ? 0 : lineSize + chunk.length;
      for (const byte of chunk) if (byte === 10) lines++;
      if (size > limit) throw tooLarge("the model's response", `${limit / 2 ** 20} MiB`);
      if (lines > MOST_LINES) throw tooLarge("the model's response", `${MOST_LINES} lines`);
      if (lineSize > OUTPUT_LIMIT)
        throw tooLarge("an event of the model's response", `${OUTPUT_LIMIT / 2 ** 20} MiB`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}

/** The SDK wraps what a body throws. */
export function refusalIn(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  return error instanceof Error ? refusalIn(error.cause) : undefined;
}
