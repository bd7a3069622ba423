import { Refusal } from "../../operations/errors.js";
import { type Validation, validate } from "../../operations/validate.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { printLines, writeLines } from "../output.js";
import { version } from "../version.js";

const differsFromLock = ({ ok, diagnostics }: Validation): boolean =>
  !ok && diagnostics.every(({ severity }) => severity !== "error");

async function show(validation: Validation, invocation: Invocation): Promise<void> {
  const { diagnostics } = validation;
  const { format } = invocation;
  if (diagnostics.length > 0) (await import("../views/diagnostics.js")).printDiagnostics(diagnostics);
  if (differsFromLock(validation)) writeLines(process.stderr, ["With --locked, the lock file must match."]);
  if (format === "github" || format === "sarif") {
    const { githubLines, sarifOf } = await import("../views/annotations.js");
    printLines(
      format === "github"
        ? githubLines(diagnostics)
        : [JSON.stringify(sarifOf(diagnostics, version()), null, 2)],
    );
  } else if (format === "json" && invocation.flag("watch"))
    writeLines(process.stdout, [JSON.stringify(validation)]);
  else
    await invocation.print(validation, async (colors) =>
      (await import("../views/validation.js")).validationLines(validation, colors),
    );
}

export const validateCommand: Handler = async (invocation) => {
  const input = {
    ...invocation.place,
    ...invocation.values,
    template: invocation.args[0],
    locked: invocation.flag("locked"),
  };
  if (invocation.flag("watch")) {
    if (invocation.format === "sarif")
      throw new Refusal(
        "a SARIF log is one document, so it cannot be watched",
        "leave out --watch, or use json",
      );
    const { keepValidating } = await import("./validate-watch.js");
    return keepValidating(input, (validation) => show(validation, invocation));
  }
  const validation = await validate(input);
  await show(validation, invocation);
  if (validation.ok) return EXIT.fine;
  return differsFromLock(validation) ? EXIT.failed : EXIT.invalid;
};
