import type * as z from "zod/mini";
import type { Caller } from "../operations/serving/access.js";
import type { Site } from "../operations/serving/site.js";

export interface Call<Query, Body> {
  site: Site;
  caller: Caller;
  /** The route's one parameter, if it has one. */
  id: string;
  query: Query;
  body: Body;
  header(name: string): string | undefined;
}

/** Both the handlers and the OpenAPI document are made from these. */
export interface Route<Query = unknown, Body = unknown> {
  method: "GET" | "POST";
  path: string;
  summary: string;
  /** Who may call it besides an admin. The operation then checks the scope. */
  alsoFor?: "scoped tokens" | "webhook tokens";
  query?: z.ZodMiniObject & z.ZodMiniType<Query>;
  body?: z.ZodMiniType<Body>;
  /** The default is JSON. For an event stream, `answer` returns an async iterable. */
  type?: "text/plain" | "text/event-stream";
  answer(call: Call<Query, Body>): unknown;
}

export const route = <Query, Body>(spec: Route<Query, Body>): Route => spec as Route;
