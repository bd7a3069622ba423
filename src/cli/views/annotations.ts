import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Diagnostic } from "../../operations/errors.js";
import { plain } from "../terminal.js";

const endColumnOf = ({ column, underline }: Diagnostic): number => column + underline.length;

const messageOf = ({ message, hint, included_from }: Diagnostic): string =>
  [
    message,
    ...included_from.map(({ file, line, column }) => `included from ${file}:${line}:${column}`),
    `hint: ${hint}`,
  ].join("\n");

/** A built-in is no file of the repository, so its problem is shown where the repository includes it. */
function placeOf(diagnostic: Diagnostic): { file: string; line: number; column: number; end: number } {
  const isBuiltin = ({ file }: { file: string }): boolean => file.startsWith("builtin:");
  const inclusion = isBuiltin(diagnostic) && diagnostic.included_from.find((place) => !isBuiltin(place));
  return inclusion
    ? { ...inclusion, end: inclusion.column + 1 }
    : { ...diagnostic, end: endColumnOf(diagnostic) };
}

/** GitHub Actions' workflow commands, a line each. */
export function githubLines(diagnostics: Diagnostic[]): string[] {
  const data = (text: string): string => plain(text.replace(/[%\r\n]/g, encodeURIComponent));
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  return diagnostics.map((diagnostic) => {
    const { file, line, column, end } = placeOf(diagnostic);
    const where = `file=${property(file)},line=${line},col=${column},endColumn=${end}`;
    return `::${diagnostic.severity} ${where},title=${property(diagnostic.code)}::${data(messageOf(diagnostic))}`;
  });
}

const artifactOf = (file: string): object =>
  isAbsolute(file)
    ? { uri: pathToFileURL(file).href }
    : { uri: file.split("/").map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" };

/** A SARIF 2.1.0 log. */
export function sarifOf(diagnostics: Diagnostic[], version: string): object {
  const codes = [...new Set(diagnostics.map(({ code }) => code))];
  const results = diagnostics.map((diagnostic) => {
    const { file, line, column, end } = placeOf(diagnostic);
    const region = { startLine: line, startColumn: column, endColumn: end };
    return {
      ruleId: diagnostic.code,
      ruleIndex: codes.indexOf(diagnostic.code),
      level: diagnostic.severity,
      // In SARIF, single braces mark a placeholder.
      message: { text: messageOf(diagnostic).replace(/[{}]/g, "$&$&") },
      locations: [{ physicalLocation: { artifactLocation: artifactOf(file), region } }],
    };
  });
  const rules = codes.map((id) => ({ id, shortDescription: { text: id.replaceAll("-", " ") } }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "horde", version, rules } }, columnKind: "utf16CodeUnits", results }],
  };
}
