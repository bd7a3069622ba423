import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { InvalidFiles, messageOf, quote, Refusal } from "../operations/errors.js";
import type { TaskEvent } from "../operations/events.js";
import { callerWith, isAdmin, outOfScope } from "../operations/serving/access.js";
import { Denial } from "../operations/serving/refusals.js";
import type { Site } from "../operations/serving/site.js";
import { HARNESS_ROUTES } from "./harness-routes.js";
import { openApiOf } from "./openapi.js";
import { readPage } from "./page.js";
import { PLAN_ROUTES } from "./plan-routes.js";
import { bearerOf, bodyOf, queryOf, refuseForeign } from "./requests.js";
import { type Route, route } from "./route.js";
import { WORKFLOW_ROUTES } from "./workflow-routes.js";

const STATUSES = {
  unauthenticated: 401,
  forbidden: 403,
  unknown: 404,
  "too large": 413,
  busy: 429,
  invalid: 400,
  failed: 409,
} as const;
const HEADERS = {
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
};

interface AppOptions {
  token: string;
  /** The names that a request's Host may have. */
  names: string[];
  isLoopback: boolean;
  version: string;
  say(line: string): void;
}

const reply = (body: string, type: string, status = 200, more?: Record<string, string>): Response =>
  new Response(body, { status, headers: { ...HEADERS, "content-type": `${type}; charset=utf-8`, ...more } });

const refusal = (status: number, error: string, hint: string, diagnostics?: unknown): Response =>
  reply(
    JSON.stringify({ error, hint, diagnostics }),
    "application/json",
    status,
    status === 401 ? { "www-authenticate": "Bearer" } : undefined,
  );

function stream(context: Context, pages: AsyncIterable<TaskEvent[]>): Response {
  return streamSSE(context, async (out) => {
    for await (const page of pages) {
      if (out.aborted) return;
      for (const event of page) await out.writeSSE({ id: String(event.seq), data: JSON.stringify(event) });
    }
  });
}

export function appFor(site: Site, { token, names, isLoopback, version, say }: AppOptions): Hono {
  const app = new Hono();
  const routes: Route[] = [
    ...WORKFLOW_ROUTES,
    ...HARNESS_ROUTES,
    ...PLAN_ROUTES,
    route({
      method: "GET",
      path: "/openapi.json",
      summary: "Read this document",
      alsoFor: "scoped tokens",
      answer: () => openApiOf(routes, version),
    }),
  ];
  const callerOf = (context: Context, given = bearerOf(context), webhook?: string) => {
    refuseForeign(context, names, isLoopback);
    return callerWith(given, token, site.offering, webhook);
  };

  for (const { method, path, alsoFor, query, body, type, answer } of routes) {
    app.on(method, path, async (context) => {
      const id = context.req.param("id") ?? "";
      const caller = callerOf(context, undefined, alsoFor === "webhook tokens" ? id : undefined);
      if (!alsoFor && !isAdmin(caller)) throw outOfScope(path);
      const result = await answer({
        site,
        caller,
        id,
        query: query && queryOf(context, query),
        body: body && (await bodyOf(context, body)),
        header: (name) => context.req.header(name),
      });
      if (type === "text/event-stream") return stream(context, result as AsyncIterable<TaskEvent[]>);
      return type ? reply(String(result), type) : reply(JSON.stringify(result), "application/json");
    });
  }

  let page: ReturnType<typeof readPage> | undefined;
  app.on("GET", ["/", "/harness"], (context) => {
    let status = 200;
    try {
      callerOf(context, bearerOf(context) ?? context.req.query("token"));
    } catch (error) {
      // The page holds no data, and asks for the token.
      if (!(error instanceof Denial && error.reason === "unauthenticated")) throw error;
      status = 401;
    }
    page ??= readPage();
    return reply(page.html, "text/html", status, { "content-security-policy": page.policy });
  });
  app.all("*", (context) => {
    callerOf(context);
    throw new Denial(
      "unknown",
      `there is no route ${context.req.method} ${quote(context.req.path)}`,
      "GET /openapi.json lists them",
    );
  });
  app.onError((error) => {
    if (error instanceof Refusal)
      return refusal(
        STATUSES[error instanceof Denial ? error.reason : error.kind],
        error.message,
        error.hint,
        error instanceof InvalidFiles ? error.diagnostics : undefined,
      );
    say(`a request failed: ${error.stack ?? messageOf(error)}`);
    return refusal(500, messageOf(error), "see the server's log");
  });
  return app;
}
