import type { Exit } from "../process/runner.js";

/** Why a turn failed, as the CLI put it. */
export interface Failure {
  message: string;
  /** The provider's HTTP status. */
  status?: number;
  /** Set where the CLI's own events tell what would help. */
  advice?: string;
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

/** The cause of a failed turn, and what to do next. */
export function describeFailure(program: string, failure: Failure, signIn: string): string {
  const { message, status, advice = adviceFor(failure, signIn) } = failure;
  const code = status && !message.includes(String(status)) ? ` (HTTP ${status})` : "";
  return `${program} failed: ${message.trim().replace(/\.$/, "")}${code}; ${advice}`;
}

/** A process that ended badly, with its last words. */
export function describeExit(program: string, fault: string, { tail }: Exit): string {
  return `${program} ${fault}${tail && `: ${tail}`}`;
}
