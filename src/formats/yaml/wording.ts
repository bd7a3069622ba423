/** Messages and hints for those who write YAML. */

/** The readers of values are shared with TOML, and speak in its terms. */
const TERMS: [RegExp, string][] = [
  [/\ba table\b/g, "a mapping"],
  [/\ban array\b/g, "a list"],
  [/it stands under the right \[header\]/, "it is indented as you meant"],
  [/with \[\[steps\]\], in double brackets/, 'with "- "'],
];
export const inYamlTerms = (text: string): string =>
  TERMS.reduce((said, term) => said.replace(...term), text);

const HINTS: [RegExp, string][] = [
  [/\0/, "the file holds NUL bytes, as UTF-16 does; save it as UTF-8"],
  [/\r/, "a line ends in a bare carriage return; save the file with LF or CRLF line ends"],
  [/^(<{7}|={7}|>{7})/m, "the file has a merge conflict marker; resolve the conflict"],
  [/^```/m, "the file has a Markdown code fence; remove it"],
  [
    /^[ -]*[\u00A0\u2000-\u200B\u3000]/m,
    "a line is indented with an invisible or non-breaking space; use plain ones",
  ],
  [
    /^[^"'\n:]*:[\u00A0\u2000-\u200B\u3000]/m,
    "a key has an invisible or non-breaking space after it; use a plain one",
  ],
  [/^ *\t/m, "indent with spaces, not tabs"],
  [/^[^"'\n]*:\s+[\u201C\u2018]/m, "use straight quotes, not typographic ones"],
  [/^[^"'\n]*:\s+\{\{/m, "put a value that starts with {{ in quotes"],
];
export const syntaxHint = (text: string): string =>
  HINTS.find(([pattern]) => pattern.test(text))?.[1] ??
  'fix the YAML here; text that holds ": " needs quotes';
