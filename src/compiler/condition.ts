import { suggest } from "../plan/nearest.js";
import type { Operator } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding, Fragment } from "./diagnostic.js";
import type { Hole, Open } from "./unit.js";

// A function, since a pattern with Unicode properties takes time to make.
const token = (): RegExp =>
  /\s*(?:(?<text>'[^']*'|"(?:[^"\\]|\\.)*")|(?<sign>[=!<>]=|[<>()[\],])|(?<word>[\p{L}\p{M}\p{N}_.-]+)|(?<stray>\S))/guy;
const COMPARISONS: Record<string, Operator> = {
  "==": "eq",
  "!=": "ne",
  "<": "lt",
  "<=": "le",
  ">": "gt",
  ">=": "ge",
  in: "in",
};
const CONSTANTS = new Map<string, Open>([
  ["true", true],
  ["false", false],
  ["null", null],
]);
const STRAY_HINTS: Record<string, string> = {
  "=": "compare with ==",
  "&": "write and",
  "|": "write or",
  "!": "write not",
  $: "write an output as steps.ID.FIELD",
  "{": "write an input as inputs.NAME",
  "'": "close the quote",
  '"': "close the quote",
};
const DEEPEST_NESTING = 64;

interface Token extends Fragment {
  sort: string;
}

class Malformed extends Error {
  constructor(
    readonly token: Token | undefined,
    readonly finding: Finding,
  ) {
    super(finding.message);
  }
}

/** What a name stands for, or why it stands for nothing. */
export type NameResolver = (name: string) => Hole | Finding;

/** `or` binds loosest, then `and`, `not` and the comparisons. */
class Parser {
  readonly #tokens: Token[];
  #at = 0;
  #depth = 0;

  constructor(
    source: string,
    private readonly resolve: NameResolver,
    private readonly report: (fragment: Fragment | undefined, finding: Finding) => void,
  ) {
    this.#tokens = [...source.matchAll(token())].map((match) => {
      const [sort, text] = Object.entries(match.groups!).find(([, found]) => found !== undefined)!;
      return { sort, text, offset: match.index + match[0].length - text.length };
    });
  }

  whole(): Open {
    const value = this.#joined("or");
    if (this.#at < this.#tokens.length) throw this.#unexpected("and, or, or a comparison");
    return value;
  }

  #unexpected(wanted: string): Malformed {
    const token = this.#tokens[this.#at];
    const message = `the condition has ${token ? quote(token.text) : "nothing"} where ${wanted} should be`;
    const hint =
      (token?.sort === "stray" && STRAY_HINTS[token.text]) ||
      `write it as in "steps.review.verdict == 'reject'"`;
    return new Malformed(token, { code: "invalid-value", message, hint });
  }

  #take(...texts: string[]): boolean {
    const found = texts.every((text, index) => this.#tokens[this.#at + index]?.text === text);
    if (found) this.#at += texts.length;
    return found;
  }

  #joined(op: "or" | "and"): Open {
    const args: Open[] = [];
    do args.push(op === "or" ? this.#joined("and") : this.#negated());
    while (this.#take(op));
    return args.length === 1 ? args[0]! : { op, args };
  }

  #nested(parse: () => Open): Open {
    if (++this.#depth > DEEPEST_NESTING)
      throw new Malformed(undefined, {
        code: "too-large",
        message: "the condition is nested too deeply",
        hint: "simplify it",
      });
    const value = parse();
    this.#depth--;
    return value;
  }

  #negated(): Open {
    if (this.#take("not")) return { op: "not", args: [this.#nested(() => this.#negated())] };
    const left = this.#operand();
    const op = this.#take("not", "in")
      ? "not_in"
      : Object.entries(COMPARISONS).find(([text]) => this.#take(text))?.[1];
    return op ? { op, args: [left, this.#operand()] } : left;
  }

  #closedBy(closer: string, value: Open): Open {
    if (!this.#take(closer)) throw this.#unexpected(`"${closer}"`);
    return value;
  }

  #operand(): Open {
    if (this.#take("("))
      return this.#closedBy(
        ")",
        this.#nested(() => this.#joined("or")),
      );
    if (this.#take("[")) {
      const items: Open[] = [];
      while (this.#tokens[this.#at]?.text !== "]") {
        items.push(this.#nested(() => this.#operand()));
        if (!this.#take(",")) break;
      }
      return this.#closedBy("]", items);
    }
    const token = this.#tokens[this.#at];
    if (!token || (token.sort !== "text" && token.sort !== "word") || /^(and|or|in|not)$/.test(token.text))
      throw this.#unexpected("a value");
    this.#at++;
    const { text } = token;
    if (token.sort === "text")
      return text[0] === "'" ? text.slice(1, -1) : text.slice(1, -1).replace(/\\(["\\])/g, "$1");
    if (/^-?\d{1,15}(\.\d+)?$/.test(text)) return Number(text);
    if (CONSTANTS.has(text)) return CONSTANTS.get(text)!;
    const found = this.resolve(text);
    if (!("code" in found)) return { value: found };
    this.report(token, found);
    return null;
  }
}

export function unknownName(name: string, known: readonly string[]): Finding {
  const otherwise = `names are inputs.NAME and steps.ID.FIELD; text needs quotes, as in '${name}'`;
  return {
    code: "bad-reference",
    message: `the condition names ${quote(name)}, which is nothing`,
    hint: suggest(name, [...known, ...CONSTANTS.keys()], otherwise),
  };
}

export function parseCondition(
  source: string,
  resolve: NameResolver,
  report: (fragment: Fragment | undefined, finding: Finding) => void,
): Open {
  try {
    return new Parser(source, resolve, report).whole();
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    report(error.token, error.finding);
    return null;
  }
}
