import { dryRun } from "../../operations/dry-run.js";
import type { RunInput } from "../../operations/prepare.js";
import { colorsFor } from "../colors.js";
import { EXIT, type Invocation } from "../invocation.js";
import { writeLines } from "../output.js";
import { plain } from "../terminal.js";
import { printDiagnostics } from "../views/diagnostics.js";
import { dryRunLines } from "../views/dry-run.js";

export async function dryRunCommand(invocation: Invocation, input: RunInput): Promise<number> {
  const result = await dryRun(input);
  await invocation.print(result, (colors) => dryRunLines(result, colors));
  // Last, where pages of prompts do not scroll them away.
  printDiagnostics(result.diagnostics);
  const { yellow } = colorsFor(process.stderr);
  writeLines(
    process.stderr,
    result.warnings.map((warning) => `${yellow("warning")}: ${plain(warning)}`),
  );
  return EXIT.fine;
}
