/** Python's regular expressions, as JavaScript ones that match the same texts. */

export class BadPattern extends Error {}

const WORD = "\\p{L}\\p{N}_";
const SPACE = "\\p{White_Space}\\x1c-\\x1f";
const CLASSES = { w: [WORD, "a-zA-Z0-9_"], d: ["\\p{Nd}", "0-9"], s: [SPACE, " \\t\\n\\r\\f\\v"] };
const CONTROLS: Record<string, number> = { a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 };
const START = "(?<![^])";
const END = "(?![^])";

const literal = (code: number): string =>
  /[a-z0-9]/i.test(String.fromCodePoint(code)) ? String.fromCodePoint(code) : `\\u{${code.toString(16)}}`;

/** Python takes the dotted and the dotless i for cases of one letter. */
const LETTER_I = "iI\u0130\u0131";
const character = (code: number, flags: string): string =>
  !flags.includes("a") && LETTER_I.includes(String.fromCodePoint(code)) ? `[${LETTER_I}]` : literal(code);

/** Groups get names of their own, since an atomic group needs one that Python does not count. */
class Translator {
  #at = 0;
  #groups = 0;
  #helpers = 0;
  readonly #names = new Map<string, number>();
  readonly #closed = new Set<number>();

  constructor(private readonly source: string) {}

  whole(): string {
    let flags = "";
    for (let found = this.#take(/\(\?([aimsux]+)\)/y); found; found = this.#take(/\(\?([aimsux]+)\)/y))
      flags += found[1];
    const translated = this.#alternatives(flags);
    if (this.#at < this.source.length) throw new BadPattern("a ) closes nothing");
    return translated;
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.source) ?? undefined;
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #alternatives(flags: string): string {
    let translated = "";
    for (;;) {
      this.#skip(flags);
      if (this.#at >= this.source.length || this.source[this.#at] === ")") return translated;
      translated += this.#take(/\|/y) ? "|" : this.#repeated(flags);
    }
  }

  #skip(flags: string): void {
    while (this.#take(/\(\?#[^)]*\)/y) || (flags.includes("x") && this.#take(/[ \t-\r]|#[^\n]*/y)));
  }

  #quantifier(): string | undefined {
    const found = this.#take(/[*+?]|\{(?:\d+|(\d*),(\d*))\}/y);
    return found?.[1] === undefined ? found?.[0] : `{${found[1] || 0},${found[2]}}`;
  }

  #repeated(flags: string): string {
    if (this.#quantifier()) throw new BadPattern("there is nothing to repeat");
    const isAnchor = /^(?:[$^]|\\[AZzbB])/.test(this.source.slice(this.#at, this.#at + 2));
    const atom = this.#atom(flags);
    this.#skip(flags);
    const quantifier = this.#quantifier();
    if (!quantifier) return atom;
    if (isAnchor) throw new BadPattern("there is nothing to repeat");
    const mode = this.#take(/[?+]/y)?.[0] ?? "";
    return mode === "+" ? this.#atomic(`(?:${atom})${quantifier}`) : `(?:${atom})${quantifier}${mode}`;
  }

  #atomic(inner: string): string {
    const name = `atomic${this.#helpers++}`;
    return `(?=(?<${name}>${inner}))\\k<${name}>`;
  }

  #atom(flags: string): string {
    const char = this.#take(/./suy)![0];
    if (char === "(") return this.#group(flags);
    if (char === "[") return this.#set(flags);
    if (char === ".") return flags.includes("s") ? "[^]" : "[^\\n]";
    if (char === "^") return flags.includes("m") ? "(?<![^\\n])" : START;
    if (char === "$") return flags.includes("m") ? "(?![^\\n])" : `(?=\\n?${END})`;
    if (char !== "\\") return character(char.codePointAt(0)!, flags);
    const word = `[${CLASSES.w[Number(flags.includes("a"))]}]`;
    const anchors: Record<string, string> = {
      A: START,
      Z: END,
      z: END,
      b: `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`,
      B: `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`,
    };
    const anchor = this.#take(/[AZzbB]/y);
    if (anchor) return anchors[anchor[0]]!;
    const reference = this.#take(/(?![0-7]{3})[1-9]\d?/y);
    if (reference) return this.#reference(Number(reference[0]));
    const escaped = this.#escape(flags);
    return typeof escaped === "number" ? character(escaped, flags) : escaped;
  }

  #reference(group: number | undefined): string {
    if (group === undefined || !this.#closed.has(group))
      throw new BadPattern("it refers to a group that does not end before it");
    return `\\k<group${group}>`;
  }

  /** After a backslash: a character's code, or a class. */
  #escape(flags: string): number | string {
    const sort = this.#take(/[wds]/iy)?.[0];
    if (sort)
      return `[${/[WDS]/.test(sort) ? "^" : ""}${CLASSES[sort.toLowerCase() as "w"][Number(flags.includes("a"))]}]`;
    const hex = this.#take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y);
    if (hex) return Number.parseInt(hex[0].slice(1), 16);
    const octal = this.#take(/[0-7]{1,3}/y);
    if (octal) return Number.parseInt(octal[0], 8);
    const char = this.#take(/./suy)?.[0];
    if (char === undefined) throw new BadPattern("it ends in a backslash");
    if (/[a-z\d]/i.test(char) && !(char in CONTROLS))
      throw new BadPattern(`\\${char} is no escape that horde knows`);
    return CONTROLS[char] ?? char.codePointAt(0)!;
  }

  #member(flags: string): number | string {
    const char = this.#take(/./suy)?.[0];
    if (char === undefined) throw new BadPattern("a [ is not closed");
    if (char !== "\\") return char.codePointAt(0)!;
    return this.#take(/b/y) ? 8 : this.#escape(flags);
  }

  #set(flags: string): string {
    const isNegated = this.#take(/\^/y);
    const classes: string[] = [];
    let ranges = "";
    do {
      const first = this.#member(flags);
      const last = this.#take(/-(?!\])/y) ? this.#member(flags) : undefined;
      if (typeof first === "string" && last === undefined) classes.push(first);
      else if (typeof first === "string" || typeof last === "string" || (last ?? first) < first)
        throw new BadPattern("a range in [ ] is not one");
      else ranges += literal(first) + (last === undefined ? "" : `-${literal(last)}`);
    } while (!this.#take(/\]/y));
    if (classes.length === 0) return `[${isNegated ? "^" : ""}${ranges}]`;
    // A lookahead, since classes that overlap would give the search two ways to take one character.
    return `(?:(?${isNegated ? "!" : "="}${[...classes, `[${ranges}]`].join("|")})[^])`;
  }

  #inside(flags: string): string {
    const inner = this.#alternatives(flags);
    if (!this.#take(/\)/y)) throw new BadPattern("a ( is not closed");
    return inner;
  }

  #group(flags: string): string {
    const named = this.#take(/\?P=([\p{L}\p{N}_]+)\)/uy);
    if (named) return this.#reference(this.#names.get(named[1]!));
    const look = this.#take(/\?<?[=!]/y);
    if (look) return `(${look[0]}${this.#inside(flags)})`;
    if (this.#take(/\?>/y)) return this.#atomic(this.#inside(flags));
    const scoped = this.#take(/\?([aimsux]*)(?:-([msx]+))?:/y);
    if (scoped)
      return `(?:${this.#inside([...flags, ...scoped[1]!].filter((flag) => !scoped[2]?.includes(flag)).join(""))})`;
    const name = this.#take(/\?P<([\p{L}_][\p{L}\p{N}_]*)>/uy)?.[1];
    if (name === undefined && this.source[this.#at] === "?")
      throw new BadPattern(
        `horde cannot match ${this.source.slice(this.#at - 1, this.#at + 3)}; flags go at the very start, and a name is written (?P<name>`,
      );
    const number = ++this.#groups;
    if (name !== undefined && this.#names.has(name)) throw new BadPattern(`two groups are named ${name}`);
    if (name !== undefined) this.#names.set(name, number);
    const inner = this.#inside(flags);
    this.#closed.add(number);
    return `(?<group${number}>${inner})`;
  }
}

/** Case never matters. Throws a BadPattern. */
export function translatePattern(text: string): { text: string; source: string; flags: string } {
  try {
    const { source, flags } = new RegExp(new Translator(text).whole(), "iu");
    return { text, source, flags };
  } catch (error) {
    if (error instanceof BadPattern) throw error;
    throw new BadPattern(
      error instanceof RangeError ? "it is nested too deeply" : (error as Error).message.split(": ").at(-1),
    );
  }
}
