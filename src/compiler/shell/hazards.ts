import { findValueInProgram, HOLE, programAt } from "./interpreters.js";

export const ARITHMETIC = "shell arithmetic";

const ARITHMETIC_TEST = /^-(eq|ne|lt|le|gt|ge)$/;
const DECLARES = /^(declare|typeset|local|export|readonly)$/;

const hasValue = (word: string | undefined): boolean => word?.includes(HOLE) ?? false;
/** Bash evaluates a subscript in any variable name, so a value must not be, or be inside, a name. */
const inName = (word: string): boolean => hasValue(word.split("=")[0]);

/** Where a simple command of a script would evaluate a value, even one that comes from a variable. */
export function hazardIn(words: readonly string[]): string | undefined {
  const nested = findValueInProgram(words);
  if (nested) return `the program text of ${nested.name}, inside a script`;
  const at = programAt(words);
  const [name = "", ...args] = words.slice(at);
  const follows = (flag: RegExp): boolean =>
    args.some((word, index) => flag.test(word) && hasValue(args[index + 1]));
  if (words.slice(0, at + 1).some((word) => /^\w*\[[^=]*\]\+?=/.test(word) && inName(word)))
    return ARITHMETIC;
  if (name === "let" && args.some(hasValue)) return ARITHMETIC;
  if (name === "[[") {
    const precedes = args.some((word, index) => ARITHMETIC_TEST.test(word) && hasValue(args[index - 1]));
    if (precedes || follows(ARITHMETIC_TEST)) return "an arithmetic test of [[ ]]";
  }
  if (DECLARES.test(name) && args.some((word) => /^-\w*[in]/.test(word)) && args.some(hasValue))
    return ARITHMETIC;
  const namesVariable =
    (/^(\[\[|\[|test|printf)$/.test(name) && follows(/^-v$/)) ||
    ((DECLARES.test(name) || name === "unset") && args.some(inName)) ||
    (name === "read" &&
      args.some((word, index) => hasValue(word) && !/^-\w*[pdi]$/.test(args[index - 1] ?? "")));
  return namesVariable ? "the name of a shell variable" : undefined;
}
