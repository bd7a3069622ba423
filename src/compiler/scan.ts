import { nearest, suggest } from "../plan/nearest.js";
import { quote } from "../plan/refusal.js";
import type { Finding, Fragment } from "./diagnostic.js";
import { type IsNeed, noSuchStep, resolveReference } from "./references.js";
import { INPUT_NAME, OBJECTIVE } from "./template.js";
import type { Hole, Text, Unit } from "./unit.js";

const MAY_HOLD_PLACEHOLDER = /\{\{|\$[{<]|<</;

const PLACEHOLDER = new RegExp(
  [
    /(?<escapedDollar>\$\$\{)/,
    /\{\{(?<escapedBraces>\{\{[^{}]*\}\})\}\}/,
    /\$\{\{(?<afterDollar>[^\n]{0,1000}?)\}\}/,
    /\{\{(?<input>[^{}]*)\}\}/,
    /\$\{(?<reference>[^{}]*)\}/,
    /<<(?<angledInput>[^<>\n]*)>>/,
    /\$<(?<angledReference>[^<>\n]*)>/,
  ]
    .map((form) => form.source)
    .join("|"),
  "g",
);

const looksLikeReference = (text: string): boolean => /^(?=.*\.)[\p{L}\p{M}\p{N}_.-]+$/u.test(text);
/** A shorter name is within one edit of too much. */
const SHORTEST_NEAR_MISS = 3;
/** Each search reads every id, and all that it can give is a warning. */
const MOST_NEAR_MISS_SEARCHES = 100;

export interface Scope {
  unit: Unit;
  inputs: ReadonlySet<string>;
  isNeed: IsNeed;
  /** The names of the step's own item and iteration. They hide inputs of the same name. */
  variables?: readonly string[];
}

/** `name` may reach into an item, as in `package.folder`. */
export function variableHole(name: string, { variables }: Scope): Hole | undefined {
  if (!variables) return undefined;
  const [variable = "", ...path] = name.split(".");
  return variables.includes(variable) ? { variable, path } : undefined;
}

const holeFor = (name: string, scope: Scope): Hole | undefined =>
  variableHole(name, scope) ?? (scope.inputs.has(name) ? { input: name } : undefined);

/** What a match stands for: a replacement, a finding, or nothing if it is ordinary text. */
type Meaning = (string | Hole)[] | Finding | undefined;

function leftAsText(code: Finding["code"], written: string, meant: string): Finding {
  return { severity: "warning", code, message: `${written} is left as text`, hint: `did you mean ${meant}?` };
}

function nearMiss(code: Finding["code"], written: string, name: string, names: Iterable<string>): Meaning {
  const meant = name.length >= SHORTEST_NEAR_MISS ? nearest(name, names) : undefined;
  return meant === undefined ? undefined : leftAsText(code, written, quote(meant));
}

function inputMeaning(name: string, written: string, scope: Scope): Meaning {
  const hole = holeFor(name, scope);
  if (hole) return [hole];
  if (INPUT_NAME.test(name)) {
    if (scope.unit.template.damaged.has("inputs")) return [{ input: name }];
    const otherwise =
      name === OBJECTIVE
        ? 'only the root has the objective: pass it on where this is included, as in inputs = { task = "{{task}}" }'
        : `declare it in inputs, or write {{${written}}} to keep it as text`;
    return {
      code: "unknown-input",
      message: `no input is named ${quote(name)}`,
      hint: () => suggest(name, [...scope.inputs, ...(scope.variables ?? [])], otherwise),
    };
  }
  if (!looksLikeReference(name)) return undefined;
  const bare = name.replace(/^inputs?\./, "");
  const meant = scope.inputs.has(bare) ? `{{${bare}}}` : resolveReference(scope.unit, name) && `\${${name}}`;
  return meant ? leftAsText("unknown-input", written, meant) : undefined;
}

function referenceMeaning(name: string, scope: Scope): Meaning {
  const found = resolveReference(scope.unit, name, scope.isNeed);
  return found && ("step" in found ? [found] : found);
}

function meaningOf(match: RegExpExecArray, scope: Scope): Meaning {
  const { escapedDollar, escapedBraces, afterDollar, input, reference, angledInput, angledReference } =
    match.groups!;
  const written = match[0];
  if (escapedDollar) return ["${"];
  if (escapedBraces) return [escapedBraces];
  if (afterDollar !== undefined) {
    const hole = holeFor(afterDollar.trim(), scope);
    return hole ? ["$", hole] : [written];
  }
  if (input !== undefined) return inputMeaning(input.trim(), written, scope);
  if (reference !== undefined) {
    const meaning = referenceMeaning(reference, scope);
    if (meaning) return meaning;
    if (looksLikeReference(reference))
      return noSuchStep(scope.unit, reference, `write $${written} to keep it as text`);
    const unspaced = reference.trim();
    return resolveReference(scope.unit, unspaced) && leftAsText("bad-reference", written, `\${${unspaced}}`);
  }
  if (angledInput !== undefined) {
    const name = angledInput.trim();
    const hole = holeFor(name, scope);
    return hole ? [hole] : nearMiss("unknown-input", written, name, scope.inputs);
  }
  const meaning = referenceMeaning(angledReference!, scope);
  if (meaning || !angledReference!.includes(".")) return meaning;
  if (scope.unit.nearMissSearches++ >= MOST_NEAR_MISS_SEARCHES) return undefined;
  return nearMiss("bad-reference", written, angledReference!.split(".")[0]!, scope.unit.byId.keys());
}

export const isPlainText = (text: string): boolean => !MAY_HOLD_PLACEHOLDER.test(text);

/** The one pass over an author's text. What is put into its holes later is never looked at. */
export function scanText(
  text: string,
  scope: Scope,
  report: (fragment: Fragment, finding: Finding) => void,
): Text {
  if (isPlainText(text)) return text;
  const parts: (string | Hole)[] = [];
  const add = (part: string | Hole): void => {
    if (typeof part === "string" && typeof parts.at(-1) === "string") parts[parts.length - 1] += part;
    else if (part !== "") parts.push(part);
    if (typeof part !== "string" && "input" in part) scope.unit.used.add(part.input);
  };
  let copied = 0;
  PLACEHOLDER.lastIndex = 0;
  for (let match = PLACEHOLDER.exec(text); match; match = PLACEHOLDER.exec(text)) {
    const meaning = meaningOf(match, scope);
    if (Array.isArray(meaning)) {
      add(text.slice(copied, match.index));
      meaning.forEach(add);
      copied = PLACEHOLDER.lastIndex;
      continue;
    }
    if (meaning) report({ text: match[0], offset: match.index }, meaning);
    // Ordinary text may still have a placeholder inside it.
    PLACEHOLDER.lastIndex = match.index + 1;
  }
  add(text.slice(copied));
  return parts.every((part) => typeof part === "string") ? parts.join("") : { parts };
}
