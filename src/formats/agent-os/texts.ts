/** A file's templates as expressions. Each is given only the parts of the scope that its text could name. */
import type { KeyPath, Report } from "../../compiler/diagnostic.js";
import { isRef, variable } from "../../plan/expr.js";
import type { Expr, Json } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { op } from "../yaml/lowering.js";

export const NAME = "[\\p{L}_][\\p{L}\\p{M}\\p{N}_]*";
const MENTION = new RegExp(`(?<![\\p{L}\\p{N}_.])${NAME}(?:\\.${NAME})*(\\s*\\()?`, "gu");
const LONE_JSON = /^\s*\{\{(?:(?!\{\{).)*\|\s*tojson(?:\([^()]*\))?\s*-?\}\}\s*$/s;

export const isTemplate = (text: string): boolean => /\{[{%#]/.test(text);

/** Names that mean something only in one place, such as `iteration`. */
export type Locals = Record<string, Expr>;

function addMention(
  table: Record<string, Expr>,
  [name, ...rest]: string[],
  whole: (path: string[]) => Expr,
  depth = 1,
  path = [name!, ...rest],
): void {
  if (name === "__proto__") return;
  const known = Object.hasOwn(table, name!) ? table[name!] : undefined;
  if (rest.length === 0 || isRef(known)) table[name!] = whole(path.slice(0, depth));
  else {
    table[name!] = known ?? { map: {} };
    addMention((table[name!] as { map: Record<string, Expr> }).map, rest, whole, depth + 1, path);
  }
}

export interface WrittenTemplate {
  source: string;
  path: KeyPath;
  locals: Locals;
}

export class Texts {
  /** To be checked once all are known, since that may take a library. */
  readonly templates: WrittenTemplate[] = [];

  constructor(
    /** Every name that some scope of the file can hold. */
    readonly names: Set<string>,
    private readonly report: Report,
  ) {}

  /** MiniJinja drops one line break at the end, so a text without tags loses it too. */
  text(source: string, path: KeyPath, locals: Locals): Expr {
    if (!isTemplate(source)) return source.replace(/\n$/, "");
    this.templates.push({ source, path, locals });
    const scope: Record<string, Expr> = {};
    for (const [mention, call] of source.matchAll(MENTION)) {
      const parts = mention.replace(/\s*\($/, "").split(".");
      const name = parts[0]!;
      if (Object.hasOwn(locals, name)) scope[name] = locals[name]!;
      else if (this.names.has(name))
        addMention(scope, call && parts.length > 1 ? parts.slice(0, -1) : parts, ([first, ...rest]) =>
          variable(first!, ...rest),
        );
    }
    return op("render", source, { map: scope });
  }

  /** Every string in it is rendered and stays one, except that a lone `{{ x | tojson }}` gives the value. */
  value(value: Json, path: KeyPath, locals: Locals): Expr {
    if (typeof value === "string")
      return LONE_JSON.test(value)
        ? op("parse_json", this.text(value, path, locals))
        : this.text(value, path, locals);
    if (Number.isInteger(value) && !Number.isSafeInteger(value))
      this.report(
        { path },
        {
          code: "invalid-value",
          message: "this number is too large to keep all its digits",
          hint: "put it in quotes",
        },
      );
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item, index) => this.value(item, [...path, index], locals));
    return {
      map: Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, this.value(item, [...path, key], locals)]),
      ),
    };
  }

  condition(source: string | boolean, path: KeyPath, locals: Locals): Expr {
    if (typeof source === "boolean") return source;
    if (isTemplate(source)) return op("is_true", this.text(source, path, locals));
    if (!/^\s*(true|false)\s*$/i.test(source))
      this.report(
        { path },
        {
          code: "invalid-value",
          message: `${quote(source)} is plain text, so it never renders as true`,
          hint: 'put it in braces, as in "{{ review.passed }}"',
        },
      );
    return /^\s*true\s*$/i.test(source);
  }
}
