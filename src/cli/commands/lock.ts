import { type Locking, lock } from "../../operations/lock.js";
import { EXIT, type Handler } from "../invocation.js";
import { writeLines } from "../output.js";
import { type Colors, counted, plain } from "../terminal.js";
import { printDiagnostics } from "../views/diagnostics.js";

function verdictOf({ file, found, written, pins, changed }: Locking): string {
  if (written) return `Locked ${counted(Object.keys(pins).length, "template")} in ${file}`;
  if (found === "current") return `${file} is up to date`;
  if (found === "unusable") return `${file} cannot be used, and was left as it is`;
  if (changed.length > 0)
    return `${file} was left as it is: raise the version of what changed, then run \`horde lock\``;
  return `${file} is ${found === "missing" ? "missing" : "out of date"}: run \`horde lock\`, and commit it`;
}

function linesOf(locking: Locking, colors: Colors): string[] {
  return [
    ...locking.removed.map((pin) => colors.red(`- ${plain(pin)}`)),
    ...locking.added.map((pin) => colors.green(`+ ${plain(pin)}`)),
    ...locking.changed.map((pin) => colors.yellow(`~ ${plain(pin)}`)),
    `${locking.ok ? colors.green("✓") : colors.red("✗")} ${verdictOf(locking)}`,
  ];
}

export const lockCommand: Handler = async (invocation) => {
  const locking = await lock({ ...invocation.place, check: invocation.flag("check") });
  printDiagnostics(locking.diagnostics);
  await invocation.print(locking, (colors) => linesOf(locking, colors));
  // A CI log gets JSON, which does not say what to do next.
  if (!locking.ok && invocation.wantsJson) writeLines(process.stderr, [verdictOf(locking)]);
  return locking.ok ? EXIT.fine : EXIT.failed;
};
