import { messageOf } from "../../plan/refusal.js";
import { type Fields, fieldsOf, numberOf, parseEvent, textOf } from "../events.js";
import { isTransient } from "../failure.js";

/** An error inside a stream has no HTTP status, but a type that stands for one. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  api_error: 500,
  server_error: 500,
  overloaded_error: 529,
};

/** Sent with 429, though no wait cures them. */
const SPENT_CODES: unknown[] = ["insufficient_quota", "billing_hard_limit_reached", "billing_error"];

/** Why a model request failed. */
export interface ProviderError {
  message: string;
  status?: number;
  /** `busy`: a rate limit or an outage. `spent`: the account's quota. `cut`: the connection failed. */
  cause: "busy" | "spent" | "cut" | "other";
  retryAfterMs?: number;
}

/** A response that ended before the model had. */
export class CutOff extends Error {}

function retryAfterOf(headers: Fields): number | undefined {
  const value = textOf(headers["retry-after"])?.trim();
  if (!value) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isFinite(wait) ? Math.max(0, Math.ceil(wait)) : undefined;
}

/** The system's or the HTTP client's error, which the SDK wraps. */
function networkErrorOf(error: unknown): string | undefined {
  const { code, cause, message } = fieldsOf(error);
  if (error instanceof Error && /^(E[A-Z_]+|UND_ERR_\w+)$/.test(String(code)))
    return textOf(message) ?? String(code);
  return cause ? networkErrorOf(cause) : undefined;
}

/** Reads what the SDK throws, or what a stream gave as its error. Only statuses and codes decide. */
export function providerErrorOf(error: unknown): ProviderError {
  const thrown = fieldsOf(error);
  const body =
    error instanceof Error ? (parseEvent(textOf(thrown.responseBody)?.trim() ?? "") ?? {}) : thrown;
  const detail = body.error ? fieldsOf(body.error) : body;
  const http = numberOf(thrown.statusCode) ?? 0;
  const stated = /^[45]\d\d$/.test(String(detail.code))
    ? Number(detail.code)
    : STATUS_OF_TYPE[String(detail.type)];
  // The SDK makes up a status for an error that opens an Anthropic stream, and passes it on bare.
  const inStream = http < 300 || (http === 500 && !body.error);
  const status = (inStream ? stated : undefined) ?? (http >= 300 ? http : undefined);
  const network = status === undefined ? networkErrorOf(error) : undefined;
  const message = network ?? textOf(detail.message) ?? textOf(body.error) ?? messageOf(error);

  if (status === undefined) return { message, cause: network || error instanceof CutOff ? "cut" : "other" };
  if (status === 402 || SPENT_CODES.includes(detail.code) || SPENT_CODES.includes(detail.type))
    return { message, status, cause: "spent" };
  if (!isTransient(status)) return { message, status, cause: "other" };
  return { message, status, cause: "busy", retryAfterMs: retryAfterOf(fieldsOf(thrown.responseHeaders)) };
}
