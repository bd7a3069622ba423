/**
 * `invalid`: bad input or usage; nothing was started.
 * `failed`: the request was sound, but a check did not hold or the work could not go on.
 */
export type RefusalKind = "invalid" | "failed";

/** An error meant for the user: what is wrong, and what to do next. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    message: string,
    readonly hint: string,
    readonly kind: RefusalKind = "invalid",
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof Refusal) return `${error.message}; ${error.hint}`;
  return error instanceof Error ? error.message : String(error);
}

/** The first few of a list that may be long. */
export function someOf(names: readonly string[], most = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

const LONGEST_QUOTE = 120;

/** Someone else's text inside a message: on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text);
}

export const failure = (message: string, hint: string): Refusal => new Refusal(message, hint, "failed");
