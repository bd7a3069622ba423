/** What would go wrong when a file's templates are rendered. */
import type { Report } from "../../compiler/diagnostic.js";
import { suggest } from "../../plan/nearest.js";
import { quote, Refusal } from "../../plan/refusal.js";
import { loadTemplates, type Templates } from "../../plan/render.js";
import { NAME, type Texts, type WrittenTemplate } from "./texts.js";

const TAG = /\{\{.*?\}\}|\{%.*?%\}/gs;
const FIRST_NAME = new RegExp(
  `^\\{(?:\\{-?|%-?\\s*(?:el)?if)\\s*(?:not\\s+)?(${NAME})(?![\\p{L}\\p{N}_(])`,
  "u",
);
const KEYWORDS = /^(not|true|false|none|True|False|None|loop|self|caller)$/;
/** Any tag but a dot path with the commonest filters, as in `{{ found.items | length }}`. */
const UNUSUAL_TAG =
  /\{[%#]|\{\{(?! *(?!not\b)[a-zA-Z_]\w*(\.[a-zA-Z_]\w*){0,9}( *\| *(length|tojson|trim)){0,3} *\}\})/;

/** Starting MiniJinja takes a quarter of a small file's `validate`, and most templates cannot be wrong. */
export const isSurelyValid = (source: string): boolean => !UNUSUAL_TAG.test(source);

function faultOf(work: () => void): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.message.replace("a template failed: ", "");
  }
}

/** Its tags with their strings emptied, and whether it declares a name itself. */
function codeOf(source: string): { tags: string[]; isOwn(name: string): boolean } {
  const code = source.replace(/\{%-?\s*raw\s*-?%\}.*?endraw|\{#.*?#\}/gs, "");
  const tags = (code.match(TAG) ?? []).map((tag) =>
    tag.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gs, '""'),
  );
  const declared = tags.filter((tag) => /^\{%[-+]?\s*(for|set|with|macro|call)\b/.test(tag)).join(" ");
  return { tags, isOwn: (name) => new RegExp(`\\b${name}\\b`).test(declared) };
}

/** MiniJinja looks a filter, a test or a function up only when it comes to one, so each is tried by itself. */
function checkCalls({ source, path }: WrittenTemplate, engine: Templates, report: Report): void {
  const { tags, isOwn } = codeOf(source);
  const probes = tags.flatMap((tag) => [
    ...[...tag.matchAll(/\|\s*(\w+)/g)].map(([, name]) => `0 | ${name}`),
    ...[...tag.matchAll(/\bis\s+(?:not\s+)?(\w+)/g)].map(([, name]) => `0 is ${name}`),
    ...[...tag.matchAll(/^\{\{-?\s*(\w+)\(/g)]
      .filter(([, name]) => !isOwn(name!) && !KEYWORDS.test(name!))
      .map(([, name]) => `${name}()`),
  ]);
  for (const probe of new Set(probes)) {
    const fault = faultOf(() => engine.render(`{{ ${probe} }}`, {}));
    const [, what] = /^unknown (?:filter|test|function): (.*) is unknown/.exec(fault ?? "") ?? [];
    if (what)
      report(
        { path },
        {
          code: "invalid-value",
          message: `MiniJinja has no ${probe.endsWith(")") ? "function " : ""}${what}`,
          hint: "check its spelling",
        },
      );
  }
}

function checkNames({ source, path, locals }: WrittenTemplate, names: Set<string>, report: Report): void {
  const { tags, isOwn } = codeOf(source);
  const isKnown = (name: string): boolean =>
    KEYWORDS.test(name) || names.has(name) || Object.hasOwn(locals, name) || isOwn(name);
  for (const tag of tags) {
    const name = FIRST_NAME.exec(tag)?.[1];
    if (name === undefined || isKnown(name)) continue;
    const offset = Math.max(0, source.indexOf(tag.slice(0, tag.indexOf(name) + name.length)));
    report(
      { path, fragment: { text: name, offset } },
      {
        severity: "warning",
        code: "bad-reference",
        message: `nothing puts ${quote(name)} in scope, so it is empty`,
        hint: () =>
          suggest(
            name,
            [...names, ...Object.keys(locals)],
            "give a step that output_key, or read it from input",
          ),
      },
    );
  }
}

export async function checkTemplates({ templates, names }: Texts, report: Report): Promise<void> {
  let engine: Templates | undefined;
  for (const template of templates) {
    const { source, path } = template;
    if (!isSurelyValid(source)) {
      engine ??= await loadTemplates(() => undefined);
      const fault = faultOf(() => engine!.check(source));
      if (fault) {
        const hint = "correct it; {% raw %} keeps braces as text";
        report({ path }, { code: "invalid-value", message: `this is not a template: ${fault}`, hint });
        continue;
      }
      checkCalls(template, engine, report);
    }
    checkNames(template, names, report);
  }
}
