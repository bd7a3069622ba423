import { ARITHMETIC, hazardIn } from "./hazards.js";
import { HOLE, stdinInterpreter } from "./interpreters.js";

/** The quotes around a hole. A here-document reads like double quotes. */
export type Quoting = "bare" | "double" | "single" | "ansi";

export interface ScriptReading {
  /** By the hole's position in the script. One that is missing stands in a comment. */
  quoting: Map<number, Quoting>;
  /** Positions of a `\` or `$` that would act on whatever replaces the hole after it. */
  dangling: Set<number>;
  /** A place where no quoting keeps a value from being run. */
  hazard?: string;
}

interface Heredoc {
  delimiter: string;
  quoted: boolean;
  stripsTabs: boolean;
  pipeline: Pipeline;
}

interface Pipeline {
  /** A value is written into it. */
  fed: boolean;
  interpreter?: string;
}

const KEYWORD = /^(if|then|elif|else|while|until|do|!|\{)$/;
const BLOCK_END = /^(\}|done|fi|esac)$/;
const WORD_END = " \t\n;&|<>()";
const DEEPEST_NESTING = 100;

/** Reads as much shell grammar as it takes to know what surrounds each hole. */
class ScriptReader implements ScriptReading {
  readonly quoting = new Map<number, Quoting>();
  readonly dangling = new Set<number>();
  hazard: string | undefined;
  readonly #pipelines: Pipeline[] = [];
  #heredocs: Heredoc[] = [];
  #at = 0;
  #depth = 0;

  constructor(private readonly script: string) {
    this.#commands("");
    const runner = this.#pipelines.find((pipeline) => pipeline.fed && pipeline.interpreter)?.interpreter;
    if (runner) this.hazard ??= `the input of ${runner}, which runs it`;
  }

  get #next(): string {
    return this.script[this.#at] ?? "";
  }

  #take(text: string): boolean {
    const found = this.script.startsWith(text, this.#at);
    if (found) this.#at += text.length;
    return found;
  }

  #skipTo(text: string): void {
    const found = this.script.indexOf(text, this.#at);
    this.#at = found < 0 ? this.script.length : found;
  }

  #holeSince(start: number): boolean {
    return this.script.slice(start, this.#at).includes(HOLE);
  }

  #newPipeline(): Pipeline {
    this.#pipelines.push({ fed: false });
    return this.#pipelines.at(-1)!;
  }

  /** Up to and including `closer`. */
  #commands(closer: string): void {
    let words: string[] = [];
    let pipeline = this.#newPipeline();
    let [parentheses, cases] = [0, 0];
    const start = this.#at;
    const endCommand = (piped: boolean): void => {
      const hasValue = words.some((word) => word.includes(HOLE));
      if (hasValue) this.hazard ??= hazardIn(words);
      pipeline.interpreter ??= stdinInterpreter(words);
      // A block that is piped may write any value that came before its end.
      const endsBlock = words.length === 0 || BLOCK_END.test(words[0]!);
      if (piped) pipeline.fed ||= hasValue || (endsBlock && this.#holeSince(start));
      else if (words.length > 0) pipeline = this.#newPipeline();
      words = [];
    };
    while (this.#next !== "") {
      const char = this.#next;
      const inTest = words[0] === "[[" && !words.includes("]]");
      if (char === closer && (char !== ")" || (parentheses === 0 && cases === 0))) break;
      if (this.#take("\\\n") || this.#take(" ") || this.#take("\t")) continue;
      if (char === "#") this.#skipTo("\n");
      else if (!inTest && this.#take("((")) this.#arithmetic("(", ")", 2);
      else if (!WORD_END.includes(char)) {
        const word = this.#word(closer);
        if (words.length === 0 && word === "case") cases++;
        if (words.length === 0 && word === "esac") cases--;
        if (words.length > 0 || !KEYWORD.test(word)) words.push(word);
      } else if (!inTest && (char === "<" || char === ">")) {
        if (/\d/.test(this.script[this.#at - 1] ?? "") && /^\d$/.test(words.at(-1) ?? "")) words.pop();
        this.#redirection(closer, pipeline);
      } else {
        const piped = !this.#take("||") && this.#take("|");
        if (char !== "|") this.#at++;
        if (char === "(") parentheses++;
        if (char === ")" && parentheses > 0) parentheses--;
        if (!inTest) endCommand(piped);
        if (char === "\n") this.#heredocBodies();
      }
    }
    endCommand(false);
    this.#at++;
  }

  #redirection(closer: string, pipeline: Pipeline): void {
    const operator = ["<<<", "<<-", "<<", ">>", ">&", "<&", ">|", "<", ">"].find((form) => this.#take(form))!;
    while (this.#take(" ") || this.#take("\t"));
    const start = this.#at;
    const target = this.#word(closer);
    if (operator === "<<<") pipeline.fed ||= target.includes(HOLE);
    if (operator !== "<<" && operator !== "<<-") return;
    if (target.includes(HOLE)) this.hazard ??= "the delimiter of a here-document";
    const quoted = /['"\\]/.test(this.script.slice(start, this.#at));
    this.#heredocs.push({ delimiter: target, quoted, stripsTabs: operator === "<<-", pipeline });
  }

  #heredocBodies(): void {
    const pending = this.#heredocs;
    this.#heredocs = [];
    for (const { delimiter, quoted, stripsTabs, pipeline } of pending) {
      const start = this.#at;
      let end = this.script.length;
      while (this.#next !== "") {
        const lineStart = this.#at;
        this.#skipTo("\n");
        const line = this.script.slice(lineStart, this.#at++);
        if ((stripsTabs ? line.replace(/^\t+/, "") : line) !== delimiter) continue;
        end = lineStart;
        break;
      }
      if (!this.script.includes(HOLE, start)) continue;
      pipeline.fed ||= this.#holeSince(start);
      if (quoted && this.#holeSince(start)) this.hazard ??= "a here-document with a quoted delimiter";
      const after = this.#at;
      for (this.#at = start; !quoted && this.#at < end; ) this.#piece("double");
      // There dash goes on with the expansion, and bash ends the document.
      if (this.#at > end) this.hazard ??= "or after a here-document whose delimiter is inside an expansion";
      this.#at = after;
    }
  }

  /** Returns the word without its quotes. An expansion in it counts as a hole if it holds one. */
  #word(closer: string): string {
    let word = "";
    while (this.#next !== "" && !WORD_END.includes(this.#next) && this.#next !== closer)
      word += this.#unquoted();
    return word;
  }

  #unquoted(): string {
    if (this.#take("$'")) return this.#quoted("ansi", "'");
    if (this.#take("'")) return this.#quoted("single", "'");
    return this.#take('"') ? this.#quoted("double", '"') : this.#piece("bare");
  }

  #quoted(quoting: Quoting, closer: string): string {
    let text = "";
    while (this.#next !== "" && !this.#take(closer)) text += this.#piece(quoting);
    return text;
  }

  /** One character, escape or expansion. */
  #piece(quoting: Quoting): string {
    const start = this.#at++;
    const char = this.script[start]!;
    if (char === HOLE) this.quoting.set(start, quoting);
    if (quoting === "single") return char;
    const expands = quoting !== "ansi";
    if (this.#next === HOLE && (char === "\\" || (char === "$" && expands))) this.dangling.add(start);
    else if (char === "\\") return this.script[this.#at++] ?? "";
    else if (expands && (char === "`" || char === "$")) {
      if (++this.#depth > DEEPEST_NESTING) this.hazard ??= "a script that is nested too deeply to check";
      else this.#expansion(char, quoting);
      this.#depth--;
      return this.#holeSince(start) ? HOLE : "$";
    }
    return char;
  }

  #expansion(opener: string, quoting: Quoting): void {
    if (opener === "`") this.#backquoted();
    else if (this.#take("((")) this.#arithmetic("(", ")", 2);
    else if (this.#take("[")) this.#arithmetic("[", "]", 1);
    else if (this.#take("(")) this.#commands(")");
    else if (this.#take("{")) this.#parameter(quoting);
    else this.#take("$");
  }

  /** The shell takes a level of backslashes off before it reads the command, and shells differ on which. */
  #backquoted(): void {
    const start = this.#at;
    this.#commands("`");
    if (this.#holeSince(start) && /\\["`$\\]/.test(this.script.slice(start, this.#at)))
      this.hazard ??= "backquotes with an escape inside, unlike one in $(...),";
  }

  #arithmetic(opener: string, closer: string, open: number): void {
    const start = this.#at;
    for (let depth = open; depth > 0 && this.#next !== ""; this.#at++) {
      if (this.#next === opener) depth++;
      if (this.#next === closer) depth--;
    }
    if (this.#holeSince(start)) this.hazard ??= ARITHMETIC;
  }

  /** `${name...}`. Inside the braces double quotes start afresh, so a hole there is bare. */
  #parameter(outer: Quoting): void {
    const start = this.#at;
    while (/[\w#!@*]/.test(this.#next) && (this.#at === start || /\w/.test(this.#next))) this.#at++;
    if (this.#take("[")) this.#arithmetic("[", "]", 1);
    if (this.#next === HOLE) this.hazard ??= "the name of a shell variable";
    const isSlice = /^:[^-=+?]/.test(this.script.slice(this.#at, this.#at + 2));
    while (this.#next !== "" && !this.#take("}")) {
      if (outer === "bare" || this.#next === '"') this.#unquoted();
      else this.#piece("bare");
    }
    if (isSlice && this.#holeSince(start)) this.hazard ??= ARITHMETIC;
  }
}

export function readScript(script: string): ScriptReading {
  return new ScriptReader(script);
}
