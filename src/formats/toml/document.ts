import { parse, TomlError } from "smol-toml";
import type { Problem, Report, Source } from "../../compiler/diagnostic.js";
import { sourceOf, type TextFile } from "../text-file.js";
import { tomlRanges } from "./positions.js";

export interface TomlDocument {
  /** Absent if the file is not TOML; `problems` then says why. */
  data?: Record<string, unknown>;
  source: Source;
  problems: Problem[];
  /** Adds to `problems`. */
  report: Report;
}

const LOOKALIKES: [RegExp, string][] = [
  [/\0/, "the file holds NUL bytes, as UTF-16 does; save it as UTF-8"],
  [/\r/, "a line ends in a bare carriage return; save the file with LF or CRLF line ends"],
  [/^(<{7}|={7}|>{7})/, "this is a merge conflict marker; resolve the conflict"],
  [/^\uFEFF?```/, "this is a Markdown code fence; remove it"],
  [/[=[,]\s*[\u201C\u201D\u2018\u2019]/, "use straight quotes, not typographic ones"],
  [
    /^[^"']*[\u00A0\u2000-\u200B\u3000\uFEFF]/,
    "the line holds an invisible or non-breaking space; use a plain one",
  ],
  [/"[^"]*\\[^"\\nt]/, "in double quotes a backslash starts an escape; double it, or use single quotes"],
];

function syntaxHint(line: string): string {
  return (
    LOOKALIKES.find(([pattern]) => pattern.test(line))?.[1] ??
    "fix the TOML here; strings need quotes, and each key may be set once"
  );
}

export function parseToml(file: string, { text, fault }: TextFile): TomlDocument {
  const problems: Problem[] = [];
  const documentOf = (source: Source, data?: Record<string, unknown>): TomlDocument => ({
    data,
    source,
    problems,
    report: (site, finding) => problems.push({ ...finding, source, site }),
  });
  const unparsed = documentOf(sourceOf(file, text));
  if (fault) {
    unparsed.report(fault.site, fault);
    return unparsed;
  }
  try {
    return documentOf(sourceOf(file, text, tomlRanges), parse(text, { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { line, column } = error;
    const message = error.message.split("\n")[0]!.replace("Invalid TOML document: ", "invalid TOML: ");
    const position = { line, column: line === 1 && text[0] === "\uFEFF" ? Math.max(1, column - 1) : column };
    unparsed.report(
      { path: [], position },
      { code: "syntax", message, hint: syntaxHint(text.split("\n", line).at(-1)!) },
    );
    return unparsed;
  }
}

/** A template's name, without parsing its steps. A broken file is known by its `name` line. */
export function nameIn(text: string): string | undefined {
  const header = text.slice(0, /^[ \t]*\[/m.exec(text)?.index);
  for (const part of [header, text]) {
    const name = parseToml("", { text: part }).data?.name;
    if (typeof name === "string" && name !== "") return name;
  }
  // Without its NUL bytes, the name line of a UTF-16 file can be read too.
  const line = /^[ \t\uFEFF\uFFFD]*["']?name["']?\s*[=:]\s*["'\u201C\u2018]*([^"'\u201D\u2019\r\n#]+)/m.exec(
    text.slice(0, 65_536).replaceAll("\0", ""),
  );
  return line?.[1]?.trim() || undefined;
}
