import { session } from "./session";
import type { Diagnostic } from "./types";

export class ApiError extends Error {
  constructor(
    /** 0 if the server gave no answer. */
    readonly status: number,
    readonly error: string,
    readonly hint?: string,
    readonly diagnostics: Diagnostic[] = [],
  ) {
    super(error);
  }
}

export type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

async function request(path: string, body?: object): Promise<string> {
  const token = session.token();
  let response: Response;
  let text: string;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch {
    throw new ApiError(
      0,
      "The server does not answer, so this page may be out of date",
      "check that `horde serve` is running",
    );
  }
  if (response.ok) return text;
  if (response.status === 401 && token === session.token())
    session.end("The server did not accept that token.");
  throw refusalOf(response.status, text);
}

function refusalOf(status: number, text: string): ApiError {
  try {
    const { error, hint, diagnostics } = JSON.parse(text);
    if (typeof error === "string") return new ApiError(status, error, hint, diagnostics);
  } catch {
    // A proxy in between answers in its own way.
  }
  return new ApiError(status, `The server answered with status ${status}`, "see the output of `horde serve`");
}

export const getText = (path: string, query?: Query): Promise<string> => request(withQuery(path, query));
export const get = async <T>(path: string, query?: Query): Promise<T> =>
  JSON.parse(await getText(path, query));
export const post = async <T>(path: string, body: object = {}): Promise<T> =>
  JSON.parse(await request(path, body));

export const runPath = (id: string): string => `/v1/workflows/runs/${encodeURIComponent(id)}`;
export const isForbidden = (error: unknown): boolean => error instanceof ApiError && error.status === 403;
