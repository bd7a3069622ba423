import type { Finding } from "../diagnostic.js";
import type { Hole, Text } from "../unit.js";
import { findValueInProgram, HOLE } from "./interpreters.js";
import { type Quoting, readScript } from "./script.js";

/** How to expand a variable, whole and unsplit, inside each kind of quotes. */
const EXPANSIONS: Record<Quoting, (variable: string) => string> = {
  bare: (variable) => `"\${${variable}}"`,
  double: (variable) => `\${${variable}}`,
  single: (variable) => `'"\${${variable}}"'`,
  ansi: (variable) => `'"\${${variable}}"$'`,
};

const partsOf = (text: Text): (string | Hole)[] => (typeof text === "string" ? [text] : text.parts);
const outline = (text: Text): string =>
  partsOf(text)
    .map((part) => (typeof part === "string" ? part : HOLE))
    .join("");
const variableAt = (index: number): string => `HORDE_VALUE_${index + 1}`;

/** The script with a variable in place of each hole, or why that would not keep the values from being run. */
function withVariables(script: string): string | { hazard: string } {
  const { quoting, dangling, hazard } = readScript(script);
  if (hazard) return { hazard };
  let holes = 0;
  return script.replace(/[\0\\$]/g, (char, at: number) => {
    if (char === HOLE) return EXPANSIONS[quoting.get(at) ?? "double"](variableAt(holes++));
    if (!dangling.has(at)) return char;
    // Unquoted, a backslash only asks that the next character be text, which a value is anyway.
    return char === "\\" && quoting.get(at + 1) === "bare" ? "" : `\\${char}`;
  });
}

/** Makes sure that no value in `argv` can be run as code. A shell gets its values in variables. */
export function keepValuesAsData(argv: Text[], report: (index: number, finding: Finding) => void): Text[] {
  if (argv.every((word) => typeof word === "string")) return argv;
  const words = argv.map(outline);
  const found = findValueInProgram(words);
  if (!found) return argv;
  const script = found.isOwnShell
    ? withVariables(words[found.text]!)
    : { hazard: `the program text of ${found.name}` };
  if (typeof script !== "string") {
    report(found.text, {
      code: "unsafe-substitution",
      message: `a value in ${script.hazard} could be run as code`,
      hint: 'pass it in a variable, as in env = { VALUE = "{{task}}" }, and read that variable in the program',
    });
    return argv;
  }
  const holes = partsOf(argv[found.text]!).filter((part) => typeof part !== "string");
  const assignments = holes.map((hole, index): Text => ({ parts: [`${variableAt(index)}=`, hole] }));
  // Set right in front of the shell, so that `env -i` or `sudo` before it cannot drop them.
  return [
    ...argv.slice(0, found.at),
    "/usr/bin/env",
    ...assignments,
    ...argv.with(found.text, script).slice(found.at),
  ];
}
