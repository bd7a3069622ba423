import type { DataConverter } from "@temporalio/client";
import type { Post } from "./post.js";
import { sealedAs } from "./protocol.js";

type PayloadCodec = NonNullable<DataConverter["payloadCodecs"]>[number];
type Sealer = Pick<Post, "seal" | "unseal">;
type Context = Parameters<PayloadCodec["encode"]>[1];

const [OPEN, SEALED] = ['{"open":', '{"sealed":'];
const LARGEST_OPEN_BYTES = 2 ** 20;

const startsWith = (json: Buffer, prefix: string): boolean =>
  json.toString("latin1", 0, prefix.length) === prefix;

/** Keeps every value that is not marked as `open` out of the history: it goes to origin, and its hash takes its place. */
export function converterFor(
  postOf: (run: string) => Sealer,
  onFault?: (error: unknown) => void,
): DataConverter {
  const encode = async (json: Buffer, post: () => Sealer): Promise<Buffer> =>
    startsWith(json, SEALED) || (startsWith(json, OPEN) && json.length <= LARGEST_OPEN_BYTES)
      ? json
      : Buffer.from(JSON.stringify(sealedAs(await post().seal(json))));

  const decode = async (json: Buffer, post: () => Sealer): Promise<Buffer> => {
    if (startsWith(json, OPEN)) return json.subarray(OPEN.length, -1);
    if (!startsWith(json, SEALED)) return json;
    const { sealed } = JSON.parse(String(json)) as { sealed: string | string[] };
    if (Array.isArray(sealed))
      return Buffer.from(`[${(await Promise.all(sealed.map((hash) => post().unseal(hash)))).join(",")}]`);
    const content = await post().unseal(sealed);
    return startsWith(content, OPEN) ? decode(content, post) : content;
  };

  const each =
    (convert: typeof encode): PayloadCodec["encode"] =>
    (payloads, context: Context) =>
      Promise.all(
        payloads.map(async (payload) => {
          if (!payload.data?.length) return payload;
          const post = (): Sealer => postOf((context as { workflowId: string }).workflowId);
          return { ...payload, data: await convert(Buffer.from(payload.data), post) };
        }),
      ).catch((error) => {
        // The SDK reports the message alone, without what to do about it.
        onFault?.(error);
        throw error;
      });
  return { payloadCodecs: [{ encode: each(encode), decode: each(decode) }] };
}
