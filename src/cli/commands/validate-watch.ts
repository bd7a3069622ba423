import { Refusal } from "../../operations/errors.js";
import type { ValidateInput, Validation } from "../../operations/validate.js";
import { watchValidation } from "../../operations/validate-watch.js";
import { colorsFor } from "../colors.js";
import { EXIT } from "../invocation.js";
import { writeLines } from "../output.js";
import { printRefusal } from "../views/refusal.js";

/** Shows each validation, until Ctrl-C. */
export async function keepValidating(
  input: ValidateInput,
  show: (validation: Validation) => Promise<void>,
): Promise<number> {
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort());
  // Nobody is reading any more, as after `| head`.
  process.stdout.once("error", () => stop.abort());
  for await (const result of watchValidation(input, stop.signal)) {
    if (result instanceof Refusal) printRefusal(result.message, result.hint);
    else await show(result);
    const time = new Date().toTimeString().slice(0, 8);
    writeLines(process.stderr, [
      colorsFor(process.stderr).dim(`${time} Watching for changes; Ctrl-C ends it`),
      "",
    ]);
  }
  return EXIT.interrupted;
}
