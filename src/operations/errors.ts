import type { Diagnostic } from "../compiler/diagnostic.js";
import { Refusal } from "../plan/refusal.js";

export type { Diagnostic } from "../compiler/diagnostic.js";
export { suggest } from "../plan/nearest.js";
export { messageOf, quote, Refusal, someOf } from "../plan/refusal.js";

/** A template or a settings file has errors. Nothing was started. */
export class InvalidFiles extends Refusal {
  constructor(readonly diagnostics: Diagnostic[]) {
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    const { file, line, column, message, hint } = errors[0]!;
    super(
      `${file}:${line}:${column}: ${message}${errors.length > 1 ? ` (and ${errors.length - 1} more)` : ""}`,
      hint,
    );
  }
}
