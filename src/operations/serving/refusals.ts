import { Refusal } from "../../plan/refusal.js";

/** A refusal that a caller over HTTP must be able to tell from a bad request. */
export class Denial extends Refusal {
  constructor(
    readonly reason: "unauthenticated" | "forbidden" | "unknown" | "too large" | "busy",
    message: string,
    hint: string,
  ) {
    super(message, hint, reason === "unknown" ? "invalid" : "failed");
  }
}
