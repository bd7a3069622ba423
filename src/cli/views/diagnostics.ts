import type { Diagnostic } from "../../operations/errors.js";
import { colorsFor } from "../colors.js";
import { writeLines } from "../output.js";
import { type Colors, counted, plain, widthOf } from "../terminal.js";

function linesOf(diagnostic: Diagnostic, colors: Colors): string[] {
  const { severity, code, message, file, line, column, excerpt, underline, hint } = diagnostic;
  const paint = severity === "error" ? colors.red : colors.yellow;
  const shown = (text: string): string => text.replaceAll("\t", "  ").replace(/\p{Cc}/gu, "?");
  const gutter = " ".repeat(String(line).length);
  const before = widthOf(shown(excerpt.slice(0, underline.start)));
  const marks = "^".repeat(
    Math.max(1, widthOf(shown(excerpt.slice(underline.start, underline.start + underline.length)))),
  );
  return [
    `${colors.bold(`${plain(file)}:${line}:${column}`)}: ${paint(`${severity}[${code}]`)}: ${plain(message)}`,
    ...(excerpt === ""
      ? []
      : [`  ${line} | ${plain(shown(excerpt))}`, `  ${gutter} | ${" ".repeat(before)}${paint(marks)}`]),
    ...diagnostic.included_from.map((place) =>
      colors.dim(`  included from ${plain(place.file)}:${place.line}:${place.column}`),
    ),
    `  ${colors.cyan("hint")}: ${plain(hint)}`,
    "",
  ];
}

export function printDiagnostics(diagnostics: Diagnostic[]): void {
  if (diagnostics.length === 0) return;
  const colors = colorsFor(process.stderr);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  const tally = [errors > 0 && counted(errors, "error"), warnings > 0 && counted(warnings, "warning")]
    .filter(Boolean)
    .join(", ");
  writeLines(process.stderr, [...diagnostics.flatMap((diagnostic) => linesOf(diagnostic, colors)), tally]);
}
