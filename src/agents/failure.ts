import type { Exit } from "../process/runner.js";
import type { AgentReply } from "./agent.js";

/** An error goes into the journal and into every summary. */
const LONGEST_MESSAGE = 4000;

/** Why a turn failed, as the CLI put it. */
export interface Failure {
  message: string;
  /** The provider's HTTP status. */
  status?: number;
  /** Set where the CLI's own events tell what would help. */
  advice?: string;
}

export type Unavailable = AgentReply["unavailable"];

/** Whether an HTTP status means a rate limit or an outage. 501 and 505 do not pass with time. */
export function isTransient(status = 0): boolean {
  return status === 429 || (status >= 500 && status !== 501 && status !== 505);
}

/** For a limit that ends at a time given in seconds since 1970. */
export function unavailableUntil(seconds: number): Unavailable {
  const retryAfterMs = seconds * 1000 - Date.now();
  return retryAfterMs > 0 ? { retryAfterMs } : {};
}

function adviceFor({ message, status = 0 }: Failure, signIn: string): string {
  if (status === 401 || status === 403 || /not logged in|\/login|log in again/i.test(message)) return signIn;
  if (status === 402 || /credit balance|quota|billing/i.test(message)) {
    return "check the account's credit, or give the role a fallback";
  }
  if (status === 429 || /(rate|usage) limit/i.test(message)) {
    return "wait for the rate limit to pass and resume, lower concurrency, or give the role a fallback";
  }
  if (status >= 500 || /overloaded|high demand/i.test(message)) {
    return "the provider is having trouble: resume later, or give the role a fallback";
  }
  if (status === 404) return "check the provider's model and base_url";
  if (/connect|error sending request/i.test(message)) return "check the network and the provider's base_url";
  return "`horde logs` has the transcript";
}

/** `text` must be masked already, or the cut could leave half a secret. */
export function shortened(text: string, most = LONGEST_MESSAGE): string {
  return text.length > most ? `${text.slice(0, most)} [...]` : text;
}

/** The cause of a failed turn, and what to do next. */
export function describeFailure(program: string, failure: Failure, signIn: string): string {
  const { message, status, advice = adviceFor(failure, signIn) } = failure;
  const code = status && !message.includes(String(status)) ? ` (HTTP ${status})` : "";
  return `${program} failed: ${shortened(message).trim().replace(/\.$/, "")}${code}; ${advice}`;
}

/** A process that ended badly, with its last words. */
export function describeExit(program: string, fault: string, { tail }: Exit): string {
  return `${program} ${fault}${tail && `: ${tail}`}`;
}
