/** Reading a request, and refusing one that is malformed or comes from elsewhere. */
import { isIP } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type * as z from "zod/mini";
import { quote, Refusal } from "../operations/errors.js";
import { checkInput } from "../operations/operation.js";
import { parseArgs } from "../operations/parse-args.js";
import { Denial } from "../operations/serving/refusals.js";

const MOST_BYTES = 1_000_000;
/** A client that is cut off while it sends sees a broken connection, and not why. */
const MOST_DRAINED_BYTES = 64 * MOST_BYTES;

/** A site that points its own name at this machine, or posts from a browser, must get nowhere. An address cannot be so pointed. */
export function refuseForeign({ req }: Context, names: readonly string[], isLoopback: boolean): void {
  const [host = "", origin] = [req.header("host")?.toLowerCase(), req.header("origin")];
  const name = host.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  if (!names.includes(name) && (isLoopback || !isIP(name)))
    throw new Denial(
      "forbidden",
      `the Host ${quote(host)} is not this server's`,
      "use the address that it printed, or start it with --allow-host NAME",
    );
  if (origin !== undefined && origin.toLowerCase().replace(/^https?:\/\//, "") !== host)
    throw new Denial(
      "forbidden",
      `requests from the Origin ${quote(origin)} are refused`,
      "use the server's own page, or a client that is no browser",
    );
}

export const bearerOf = ({ req }: Context): string | undefined =>
  /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1];

/** A query holds only text, so digits count as a number where the schema wants one. An empty value counts as left out. */
export function queryOf({ req }: Context, schema: z.ZodMiniObject): unknown {
  const given = Object.entries(req.query()).filter(([, text]) => text !== "");
  const typed = (name: string, text: string) =>
    /^-?\d+$/.test(text) &&
    Object.hasOwn(schema.shape, name) &&
    !(schema.shape[name] as z.ZodMiniType).safeParse(text).success
      ? Number(text)
      : text;
  return checkInput(schema, Object.fromEntries(given.map(([name, text]) => [name, typed(name, text)])));
}

async function bytesOf({ env }: Context<{ Bindings: HttpBindings }>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of env.incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size <= MOST_BYTES) chunks.push(chunk);
    else if (size > MOST_DRAINED_BYTES) break;
  }
  if (size > MOST_BYTES)
    throw new Denial(
      "too large",
      "the body is larger than 1 MB",
      "send less, such as a link in place of a file",
    );
  return Buffer.concat(chunks);
}

export async function bodyOf(context: Context, schema: z.ZodMiniType): Promise<unknown> {
  const bytes = await bytesOf(context);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal("the body is not UTF-8", "send JSON in UTF-8");
  }
  const value = text.trim() === "" ? {} : parseArgs(text, "the body");
  // `checkInput` would take a payload's own `env` key for an environment.
  return schema.def.type === "unknown" ? value : checkInput(schema, value);
}
