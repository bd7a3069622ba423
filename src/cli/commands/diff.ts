import { diff } from "../../operations/diff/diff.js";
import { EXIT, type Handler } from "../invocation.js";
import { printDiagnostics } from "../views/diagnostics.js";
import { diffLines } from "../views/diff.js";

export const diffCommand: Handler = async (invocation) => {
  const [first, second] = invocation.args;
  const base = invocation.text("base");
  const targets =
    base !== undefined && second === undefined ? { template: first } : { from: first, to: second };
  const result = await diff({ ...invocation.place, ...invocation.values, base, ...targets });
  const broken = "templates" in result ? result.templates.filter(({ status }) => status === "broken") : [];
  // Templates that include a broken one repeat its errors.
  const errors = new Map(
    broken
      .flatMap(({ diagnostics }) => diagnostics)
      .map((each) => [[each.file, each.line, each.column, each.message].join(":"), each]),
  );
  printDiagnostics([...errors.values()]);
  await invocation.print(result, (colors) => diffLines(result, colors));
  // Errors in the working tree are the user's to fix; those in history are not.
  if (base !== undefined && broken.length > 0) return EXIT.invalid;
  return result.differs && invocation.flag("exitCode") ? EXIT.failed : EXIT.fine;
};
